# @package _global_
defaults:
  - override /data: lfw
  - override /method: pseudo_label
