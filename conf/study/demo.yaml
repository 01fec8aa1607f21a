# @package _global_
# VerVAT and its supervised control on the bundled digits, with few labels.
defaults:
  - override /budget: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: digits_vervat,digits_siamese
      column: fewest
      seed: 0,1,2
