# @package _global_
defaults:
  - override /data: digits
  - override /method: ae_siamese
