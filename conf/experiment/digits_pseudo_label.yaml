# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9497.
defaults:
- override /data: digits
- override /method: pseudo_label
method:
  learning_rate: 0.000707
  confident_share: 0.125
