# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.8264.
defaults:
- override /data: atlas
- override /method: decorrelated_fsc
trainer:
  max_epochs: 20
method:
  learning_rate: 0.00191
