# @package _global_
defaults:
  - override /data: toy
  - override /method: robust_wsc
