# @package _global_
method_family: verification

method:
  _target_: suite.verification.methods.siamese.Siamese
  margin: 1.0
  learning_rate: 1.0e-3
  weight_decay: 1.0e-4

search:
  method:
    learning_rate: {log: [1.25e-4, 2.0e-3]}
    weight_decay: {log: [1.0e-5, 1.0e-2]}
