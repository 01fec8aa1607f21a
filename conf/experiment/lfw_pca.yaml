# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.7385.
defaults:
- override /data: lfw
- override /method: pca
method:
  components: 128
  whitening: 0.5
