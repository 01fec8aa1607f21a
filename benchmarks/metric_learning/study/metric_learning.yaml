# @package _global_
# pytorch-metric-learning's contrastive loss on the splits of Table I.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: lfw_pml,bhsig_pml,usps_pml
      column: fewest,all
      method.distortion: 0,0.5
