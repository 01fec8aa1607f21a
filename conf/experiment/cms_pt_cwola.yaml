# @package _global_
# Tuned by suite.tune: best of 20 trials, val/auc 0.8899.
defaults:
- override /data: cms_pt
- override /method: cwola
trainer:
  max_epochs: 20
method:
  learning_rate: 0.01
  rich_share: 0.45
