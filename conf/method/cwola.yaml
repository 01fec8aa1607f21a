# @package _global_
method_family: weak

method:
  _target_: suite.weak.methods.cwola.Cwola
  # The richest bins that hold about this share of the events' weight are told from the rest.
  rich_share: 0.3
  learning_rate: 1.0e-2

search:
  method:
    learning_rate: {log: [1.0e-3, 1.0e-1]}
    rich_share: {linear: [0.1, 0.8]}
