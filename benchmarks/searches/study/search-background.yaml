# @package _global_
# Searches in 100 samples without a signal. In the last five kinds, the features follow z.
defaults:
  - override /data: sample
  - override /method: scan

data:
  size: 40000

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(10)
      data.kind: dijets,power_law,turn_on,coarse,weighted,shifted_dijets,stretched_dijets,turning,two_processes,decays
