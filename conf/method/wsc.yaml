# @package _global_
method_family: weak

method:
  _target_: suite.weak.methods.wsc.Wsc
  # false: visit the bins in the order of z.
  shuffle_bins: true
  learning_rate: 1.0e-2

search:
  method:
    learning_rate: {log: [1.0e-3, 1.0]}
