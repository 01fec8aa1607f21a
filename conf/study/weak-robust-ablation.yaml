# @package _global_
# robust_wsc with and without its tilts and its self-training, on validation events.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: cms_pt_robust_wsc,atlas_robust_wsc
      method.tilt: true,false
      method.self_training: 0,2
      data.tuning: true
      replicas: 3
