# @package _global_
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: lfw_pml,bhsig_pml,usps_pml
      column: fewest,all
      method.distortion: 0,0.5
