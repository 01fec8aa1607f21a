# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9233.
defaults:
- override /data: usps
- override /method: ae_siamese
method:
  learning_rate: 0.000354
  weight_decay: 0.000133
