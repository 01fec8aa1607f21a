# @package _global_
# A user's own images: experiment=images data.root=DIR, and method=NAME for another method.
defaults:
  - override /data: images
  - override /method: fusion
