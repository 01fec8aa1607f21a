# @package _global_
# robust_wsc and CWoLa on three points of the curve of weak-background, with FSC on decorrelated features too.
data:
  background_sorted: ${data.signal_sorted}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_fsc,toy_wsc,toy_cwola,toy_robust_wsc,toy_decorrelated_fsc
      data.signal_sorted: 0.1,0.5,0.9
      replicas: 10
