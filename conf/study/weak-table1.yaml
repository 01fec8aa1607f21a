# @package _global_
# Table I of the report over five seeds, with FSC on each set, whose result no sorting may change.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2,3,4
      experiment: toy_fsc
      data.signal_sorted: 0.0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9
      replicas: 2
