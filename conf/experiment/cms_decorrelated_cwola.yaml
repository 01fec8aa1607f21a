# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.8279.
defaults:
- override /data: cms
- override /method: decorrelated_cwola
trainer:
  max_epochs: 20
method:
  learning_rate: 0.0133
  rich_share: 0.231
