# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.7978.
defaults:
- override /data: atlas
- override /method: wsc
trainer:
  max_epochs: 20
method:
  learning_rate: 0.00191
