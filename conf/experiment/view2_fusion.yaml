# @package _global_
# The facts declared for View 1.
defaults:
  - lfw_fusion
  - override /data: view2
