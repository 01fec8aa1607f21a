# @package _global_
defaults:
  - override /data: cms_pt
  - override /method: fsc
