# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.9925.
defaults:
- override /data: toy
- override /method: cwola
method:
  learning_rate: 0.0316
  rich_share: 0.275
