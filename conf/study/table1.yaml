# @package _global_
# The VerVAT paper's Table I, to which make adds SONOF if it is present. BHSig260 stands in for those signatures.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: 0,1,2
      experiment: glob([lfw_*,bhsig_*,usps_*])
      column: fewest,second,third,all
