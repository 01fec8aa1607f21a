# @package _global_
# What VerVAT's weight, the length of its perturbation and the adversarial direction each contribute.
# At alpha 0 the other two settings have no effect, so one cell stands for them all.
# make also runs: method.alpha=0 method.epsilon=2 method.direction=adversarial
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: usps_vervat
      column: second
      method.alpha: 0.02,0.2
      method.epsilon: 0.5,2
      method.direction: adversarial,random
