# @package _global_
# The learning rate and weight decay that were tuned for the control, whose loss is nearly the same.
defaults:
  - bhsig_siamese
  - override /method: pml
