# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.9489.
defaults:
- override /data: cms
- override /method: fsc
trainer:
  max_epochs: 20
method:
  learning_rate: 0.0487
