# @package _global_
# All fractions are too small or too large by one factor, as with a wrong cross-section.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: cms_robust_wsc,cms_decorrelated_wsc,cms_pt_robust_wsc,cms_pt_wsc,atlas_robust_wsc,atlas_decorrelated_wsc
      data.fraction_scale: 0.7,0.85,0.95,1.0,1.05,1.15,1.3
      replicas: 3
