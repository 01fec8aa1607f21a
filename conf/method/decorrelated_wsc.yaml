# @package _global_
# wsc on the features that robust_wsc gets. It has a name so that it is tuned and listed by itself.
defaults:
  - wsc
  - _self_

encoder:
  decorrelate: true
