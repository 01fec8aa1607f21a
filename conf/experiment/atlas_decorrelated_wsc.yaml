# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.7616.
defaults:
- override /data: atlas
- override /method: decorrelated_wsc
trainer:
  max_epochs: 20
method:
  learning_rate: 0.0205
