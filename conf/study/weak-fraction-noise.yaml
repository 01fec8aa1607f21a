# @package _global_
# Each bin's fraction has a relative Gaussian error of its own, drawn from the seed.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: cms_robust_wsc,cms_decorrelated_wsc,cms_pt_robust_wsc,cms_pt_wsc,atlas_robust_wsc,atlas_decorrelated_wsc
      data.fraction_noise: 0.0,0.05,0.1,0.2,0.3
      seed: 0,1,2
      data.split_seed: 0
      replicas: 3
