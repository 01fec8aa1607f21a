# @package _global_
method_family: verification

method:
  _target_: peer.MetricLearning
  # The strength of fusion's distortions: 0 is none, and 1 is what fusion's network trains on.
  distortion: 0
