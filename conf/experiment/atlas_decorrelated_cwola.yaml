# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.7461.
defaults:
- override /data: atlas
- override /method: decorrelated_cwola
trainer:
  max_epochs: 40
method:
  learning_rate: 0.00178
  rich_share: 0.713
