# @package _global_
# Fusion with the fewest labels, when nobody knows how many of the unlabelled pairs match.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: lfw_fusion,bhsig_fusion,usps_fusion
      column: fewest

data:
  positive_share: null
