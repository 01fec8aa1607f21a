# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.8240.
defaults:
- override /data: lfw
- override /method: siamese
method:
  learning_rate: 0.000707
  weight_decay: 2.37e-05
