# @package _global_
# robust_wsc with and without each of its parts, on validation events.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: cms_robust_wsc,cms_pt_robust_wsc,atlas_robust_wsc
      method.tilt: true,false
      method.self_training: 0,2
      method.z_noise: 0,0.75
      data.tuning: true
      replicas: 3
