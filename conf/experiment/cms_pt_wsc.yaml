# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.8880.
defaults:
- override /data: cms_pt
- override /method: wsc
trainer:
  max_epochs: 80
method:
  learning_rate: 0.115
