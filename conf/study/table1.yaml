# @package _global_
# Table I of the VerVAT paper with the siamese control, and BHSig260 standing in for the licensed signatures.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: glob([lfw_*,bhsig_*,usps_*])
      column: fewest,second,third,all
