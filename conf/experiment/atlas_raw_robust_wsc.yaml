# @package _global_
defaults:
  - override /data: atlas
  - override /method: raw_robust_wsc
