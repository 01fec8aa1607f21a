# @package _global_
# Tuned by suite.tune: best of 6 trials, val/auc 0.9327.
defaults:
- override /data: bhsig
- override /method: pca
method:
  components: 96
  whitening: 0
