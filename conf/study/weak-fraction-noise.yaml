# @package _global_
# Each bin's fraction has a relative Gaussian error of its own, drawn from the seed.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: cms_robust_wsc,cms_pt_robust_wsc,atlas_robust_wsc
      data.fraction_noise: 0.0,0.1,0.3
      data.split_seed: 0
      replicas: 3
