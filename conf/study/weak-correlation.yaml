# @package _global_
# FSC, WSC and both adversaries against the signal's correlation: the report's Figures 1 to 7.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_fsc,toy_wsc,toy_adversarial_wsc,toy_conditional_wsc
      data.signal_sorted: 0.0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9
