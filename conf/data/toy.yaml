# @package _global_
# Two Gaussians in x, a peak on a falling background in z, and a correlation of your choice between x1 and z.
defaults:
  - /family/weak@_global_
  - _self_

data:
  _target_: suite.weak.data.toy.Toy
  # The share of each class whose z is sorted against x1.
  signal_sorted: 0.0
  background_sorted: 0.0
  events: 100000
  signal_share: 0.2
  # Equal bins of z from 2 to 30.
  bins: 28

label: sorted-${data.signal_sorted}-${data.background_sorted}

schedules:
  paper: {epochs: 40, batch_events: all}
  quick: {epochs: 20, batch_events: 128}
