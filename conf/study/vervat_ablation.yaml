# @package _global_
# What VerVAT's weight, the length of its perturbation and the adversarial direction each contribute.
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
