# @package _global_
# The correlation study with the background sorted as far as the signal.
data:
  background_sorted: ${data.signal_sorted}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_fsc,toy_wsc,toy_adversarial_wsc,toy_conditional_wsc
      data.signal_sorted: 0.0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9
