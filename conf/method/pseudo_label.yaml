# @package _global_
method_family: verification

method:
  _target_: suite.verification.methods.pseudo_label.PseudoLabel
  # The paper's 150 of 250 epochs.
  pretraining_share: 0.6
  # The share of the unlabelled pairs that joins the labelled ones in each epoch.
  confident_share: 0.5
  margin: 1.0
  learning_rate: 1.0e-3
  weight_decay: 1.0e-4

search:
  method:
    learning_rate: {log: [1.25e-4, 2.0e-3]}
    confident_share: {linear: [0.0, 1.0]}
