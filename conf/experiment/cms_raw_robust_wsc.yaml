# @package _global_
defaults:
  - override /data: cms
  - override /method: raw_robust_wsc
