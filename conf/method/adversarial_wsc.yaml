# @package _global_
defaults:
  - wsc
  - _self_

method:
  _target_: suite.weak.methods.adversarial_wsc.AdversarialWsc
  # plain: Eq. 5-7 as the report writes them. conditional: penalise only what the class does not explain.
  adversary: plain
  # The weight of the adversary's loss in Eq. 6.
  beta: ${adversaries.${method.adversary}.beta}
  # Epochs in which the adversary learns, and the classifier does not yet answer to it.
  warmup_epochs: ${adversaries.${method.adversary}.warmup_epochs}
  adversary_hidden: [16]
  # Not searched, because the best AUC goes to an adversary that fails to learn.
  adversary_learning_rate: 3.0e-2

# Each beta is the largest of study=weak-beta-tuning that costs under 0.002 AUC.
adversaries:
  plain: {beta: 0.2, warmup_epochs: 0}
  conditional: {beta: 5.0, warmup_epochs: 1}
