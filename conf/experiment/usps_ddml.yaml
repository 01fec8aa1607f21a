# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9172.
defaults:
- override /data: usps
- override /method: ddml
method:
  learning_rate: 0.00025
  tau: 1.4
  sharpness: 10.4
