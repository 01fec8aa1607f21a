# @package _global_
# The two ends of the correlation studies on whole bins, as Eq. 2 is written: does sampling change a conclusion?
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_fsc,toy_wsc,toy_adversarial_wsc,toy_conditional_wsc
      data.signal_sorted: 0.0,0.9
      data.background_sorted: 0.0,0.9
