# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9690.
defaults:
- override /data: bhsig
- override /method: pseudo_label
method:
  learning_rate: 0.0005
  confident_share: 0.5
