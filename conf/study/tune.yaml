# @package _global_
# Six trials for each verification method and data set, on one validation fold at one label budget.
# Narrow it with experiment=NAME, or deepen it with trial=range(16) data.fold=0,1,2,3,4.
defaults:
  - override /budget: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: glob([lfw_*,bhsig_*,usps_*])
      trial: range(6)
      column: second
      data.fold: 0
