# @package _global_
# AUC and sculpting against beta, without correlation and with both classes 90% sorted.
data:
  background_sorted: ${data.signal_sorted}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_adversarial_wsc,toy_conditional_wsc
      data.signal_sorted: 0.0,0.9
      method.beta: 0,0.1,0.2,0.5,1,2,5,10,20,50
