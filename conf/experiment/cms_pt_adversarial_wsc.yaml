# @package _global_
# The schedule is that of WSC, so that the adversary is the only difference.
defaults:
  - cms_pt_wsc
  - override /method: adversarial_wsc
