# @package _global_
# robust_wsc and CWoLa on the curve of weak-correlation.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_fsc,toy_wsc,toy_cwola,toy_robust_wsc
      data.signal_sorted: 0.0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9
      replicas: 10
