# @package _global_
# Tuned by suite.tune: best of 11 trials, val/auc 0.9908.
defaults:
- override /data: toy
- override /method: fsc
schedules:
  paper:
    epochs: 100
method:
  learning_rate: 0.0316
