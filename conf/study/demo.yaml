# @package _global_
# VerVAT, its supervised control and fusion on the bundled digits, with few labels.
defaults:
  - override /budget: quick

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: digits_vervat,digits_siamese,digits_fusion
      column: fewest
      seed: 0,1,2
