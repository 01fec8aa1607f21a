# @package _global_
# What each beta costs an adversary on three uncorrelated toy sets that no test uses. The report marks the default that follows.
defaults:
  - override /budget: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: toy_adversarial_wsc,toy_conditional_wsc
      method.beta: 0,0.1,0.2,0.5,1,2,5,10,20,50
      seed: 1,2,3
      data.tuning: true
      replicas: 10
