# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.8736.
defaults:
- override /data: cms
- override /method: decorrelated_fsc
trainer:
  max_epochs: 80
method:
  learning_rate: 0.115
