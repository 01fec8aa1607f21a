# @package _global_
# The schedule is that of WSC, so that the adversary is the only difference.
defaults:
  - cms_wsc
  - override /method: conditional_wsc
