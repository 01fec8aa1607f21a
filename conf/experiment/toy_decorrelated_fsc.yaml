# @package _global_
defaults:
  - toy_fsc
  - override /method: decorrelated_fsc
