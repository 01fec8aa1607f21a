# @package _global_
defaults:
  - override /data: digits
  - override /method: seven
