# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9380.
defaults:
- override /data: usps
- override /method: vervat
method:
  learning_rate: 0.0005
  alpha: 0.0894
  epsilon: 1
