# @package _global_
# The values tuned on the stand-in, since the licensed data cannot be shared.
defaults:
  - bhsig_siamese
  - override /data: sonof
