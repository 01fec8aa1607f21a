# @package _global_
# Six trials for each verification method and data set, on one validation fold at one label budget.
# Narrow it with data=NAME method=NAME, or deepen it with "trial=range(16)" data.fold=0,1,2,3,4.
defaults:
  - override /budget: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: lfw,bhsig,usps,digits
      method: pca,ddml,pseudo_label,ae_siamese,seven,vervat,siamese
      trial: range(6)
      column: second
      data.fold: 0
