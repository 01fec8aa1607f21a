# @package _global_
# The learning rates of FSC and WSC, on three uncorrelated toy sets that no test uses.
defaults:
  - override /budget: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_fsc,toy_wsc
      trial: range(11)
      seed: 1,2,3
      data.tuning: true
      replicas: 10
