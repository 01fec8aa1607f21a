# @package _global_
# Fusion without each of its parts, on a validation fold. Deepen it with data.fold=0,1,2,3,4.
# Two of the parts change too little to judge on one fold.
# make also runs: method.without=null,contrastive,self_training data.fold=0,1,2,3,4
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: lfw_fusion,bhsig_fusion,usps_fusion
      data.fold: 2
      column: fewest,all
      method.without: null,local_whitening,fisher,contrastive,diffusion,adapted,self_training,weights
