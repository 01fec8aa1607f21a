# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.8678.
defaults:
- override /data: atlas
- override /method: fsc
trainer:
  max_epochs: 5
method:
  learning_rate: 0.00866
