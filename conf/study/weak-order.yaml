# @package _global_
# Shuffled against ordered bins, from small to large learning rates.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_wsc
      method.shuffle_bins: true,false
      method.learning_rate: 0.0003,0.001,0.003,0.01,0.03,0.1,0.3
