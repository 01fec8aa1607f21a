# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.8140.
defaults:
- override /data: lfw
- override /method: seven
method:
  learning_rate: 0.0005
  alpha: 0.05
