# @package _global_
defaults:
  - override /data: sonof
  - override /method: pca
