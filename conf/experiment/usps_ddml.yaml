# @package _global_
defaults:
  - override /data: usps
  - override /method: ddml
