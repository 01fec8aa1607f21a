# @package _global_
# Searches for 300 and 200 signal events among the LHC Olympics' 161,000 jets, plain and with features that follow z.
defaults:
  - override /data: sample
  - override /method: scan

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data.injected: 300,200
      data.kind: dijets,shifted_dijets
      seed: range(5)
