# @package _global_
# The ends of the correlation studies on whole bins, always at the paper budget. Does sampling change a conclusion?
defaults:
  - override /budget: paper

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_fsc,toy_wsc,toy_adversarial_wsc,toy_conditional_wsc
      data.signal_sorted: 0.0,0.9
      data.background_sorted: 0.0,0.9
