# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9078.
defaults:
- override /data: usps
- override /method: pseudo_label
method:
  learning_rate: 0.00025
  confident_share: 0.75
