# @package _global_
defaults:
  - override /data: lfw
  - override /method: seven
