# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.7690.
defaults:
- override /data: cms
- override /method: decorrelated_wsc
trainer:
  max_epochs: 80
method:
  learning_rate: 0.00453
