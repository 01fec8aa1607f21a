# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9551.
defaults:
- override /data: digits
- override /method: siamese
method:
  learning_rate: 0.000707
  weight_decay: 2.37e-05
