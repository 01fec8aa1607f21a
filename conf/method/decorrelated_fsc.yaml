# @package _global_
# fsc on the features that robust_wsc gets. It has a name so that it is tuned and listed by itself.
defaults:
  - fsc
  - _self_

encoder:
  decorrelate: true
