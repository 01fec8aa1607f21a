# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.9268.
defaults:
- override /data: cms
- override /method: cwola
trainer:
  max_epochs: 40
method:
  learning_rate: 0.00316
  rich_share: 0.275
