# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9692.
defaults:
- override /data: digits
- override /method: ae_siamese
method:
  learning_rate: 0.00141
  weight_decay: 0.00422
