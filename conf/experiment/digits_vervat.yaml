# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9590.
defaults:
- override /data: digits
- override /method: vervat
method:
  learning_rate: 0.001
  alpha: 0.0423
  epsilon: 0.592
