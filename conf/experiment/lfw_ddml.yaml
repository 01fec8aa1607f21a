# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.8286.
defaults:
- override /data: lfw
- override /method: ddml
method:
  learning_rate: 0.000354
  tau: 0.8
  sharpness: 7.9
