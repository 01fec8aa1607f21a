# @package _global_
defaults:
  - override /data: bhsig
  - override /method: seven
