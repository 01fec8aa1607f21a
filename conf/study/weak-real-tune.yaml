# @package _global_
# The baselines of weak-real, and CWoLa on the toy, each on validation events of the training side.
defaults:
  - override /budget: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: >-
        cms_fsc,cms_wsc,cms_cwola,cms_decorrelated_fsc,cms_decorrelated_wsc,cms_decorrelated_cwola,
        cms_pt_fsc,cms_pt_wsc,cms_pt_cwola,
        atlas_fsc,atlas_wsc,atlas_cwola,atlas_decorrelated_fsc,atlas_decorrelated_wsc,atlas_decorrelated_cwola,
        toy_cwola
      trial: range(20)
      data.tuning: true
      replicas: 3
