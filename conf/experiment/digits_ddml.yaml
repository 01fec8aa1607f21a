# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9486.
defaults:
- override /data: digits
- override /method: ddml
method:
  learning_rate: 0.0005
  tau: 1
  sharpness: 6
