# @package _global_
method_family: verification

method:
  _target_: suite.verification.methods.vervat.VerVat
  # The weight of the VAT term in Eq. 2.
  alpha: 0.1
  # The length of the perturbation, on pixels in 0..1.
  epsilon: 1.0
  # adversarial, or random for the ablation.
  direction: adversarial
  margin: 1.0
  learning_rate: 1.0e-3
  weight_decay: 1.0e-4

search:
  method:
    learning_rate: {log: [1.25e-4, 2.0e-3]}
    alpha: {log: [0.02, 0.4]}
    epsilon: {log: [0.35, 2.86]}
