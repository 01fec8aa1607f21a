# @package _global_
method_family: verification

method:
  _target_: suite.verification.methods.seven.Seven
  # The weight of the reconstruction error.
  alpha: 0.05
  learning_rate: 1.0e-3
  weight_decay: 1.0e-4

search:
  method:
    learning_rate: {log: [1.25e-4, 2.0e-3]}
    alpha: {log: [0.005, 0.5]}
