# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.8217.
defaults:
- override /data: lfw
- override /method: ae_siamese
method:
  learning_rate: 0.001
  weight_decay: 5.62e-05
