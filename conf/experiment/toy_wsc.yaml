# @package _global_
# Tuned by suite.tune: best of 11 trials, val/auc 0.9906.
defaults:
- override /data: toy
- override /method: wsc
method:
  learning_rate: 0.075
