# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.8452.
defaults:
- override /data: usps
- override /method: pca
method:
  components: 64
  whitening: 0
