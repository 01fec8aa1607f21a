# @package _global_
method_family: weak

method:
  _target_: suite.weak.methods.fsc.Fsc
  learning_rate: 1.0e-2

search:
  method:
    learning_rate: {log: [1.0e-3, 1.0]}
