# @package _global_
family: weak
label: ${data.kind}-${data.injected}

data:
  _target_: samples.Sample
  root: ${paths.data}/lhco
  # One of backgrounds.py, its number of events (null for all the dijets), and the signal events that are added.
  kind: dijets
  size: null
  injected: 0

trainer:
  max_epochs: 1
  accelerator: cpu
  precision: 32-true
