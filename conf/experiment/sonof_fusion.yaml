# @package _global_
# The facts declared for the stand-in.
defaults:
  - bhsig_fusion
  - override /data: sonof
