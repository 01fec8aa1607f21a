# @package _global_
# robust_wsc on the features as they are, which may sculpt. It has a name so that a sweep can list it.
defaults:
  - robust_wsc
  - _self_

encoder:
  decorrelate: false
