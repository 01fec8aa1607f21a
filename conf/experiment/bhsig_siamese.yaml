# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9712.
defaults:
- override /data: bhsig
- override /method: siamese
method:
  learning_rate: 0.0005
  weight_decay: 0.000316
