# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9651.
defaults:
- override /data: bhsig
- override /method: seven
method:
  learning_rate: 0.00141
  alpha: 0.281
