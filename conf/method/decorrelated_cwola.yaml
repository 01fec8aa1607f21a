# @package _global_
# cwola on the features that robust_wsc gets. It has a name so that it is tuned and listed by itself.
defaults:
  - cwola
  - _self_

encoder:
  decorrelate: true
