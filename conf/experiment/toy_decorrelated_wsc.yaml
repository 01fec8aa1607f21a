# @package _global_
defaults:
  - toy_wsc
  - override /method: decorrelated_wsc
