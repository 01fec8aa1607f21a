# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.8999.
defaults:
- override /data: cms
- override /method: wsc
trainer:
  max_epochs: 20
method:
  learning_rate: 0.0205
