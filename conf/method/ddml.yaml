# @package _global_
method_family: verification

method:
  _target_: suite.verification.methods.ddml.Ddml
  # Positives are pulled under tau - 1 and negatives pushed over tau + 1, in squared distance.
  tau: 1.0
  sharpness: 6.0
  learning_rate: 1.0e-3
  weight_decay: 1.0e-4

search:
  method:
    learning_rate: {log: [1.25e-4, 2.0e-3]}
    tau: {linear: [0.2, 1.8]}
    sharpness: {log: [2.0, 18.0]}
