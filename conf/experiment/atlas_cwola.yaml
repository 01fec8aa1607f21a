# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.7872.
defaults:
- override /data: atlas
- override /method: cwola
trainer:
  max_epochs: 10
method:
  learning_rate: 0.0274
  rich_share: 0.603
