# @package _global_
# robust_wsc and CWoLa on three points of the curve of weak-correlation.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_fsc,toy_wsc,toy_cwola,toy_robust_wsc
      data.signal_sorted: 0.0,0.5,0.9
      replicas: 10
