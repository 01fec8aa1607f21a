# @package _global_
# All fractions are too small or too large by one factor, as with a wrong cross-section.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: cms_robust_wsc,cms_pt_robust_wsc,atlas_robust_wsc
      data.fraction_scale: 0.7,1.0,1.3
      replicas: 3
