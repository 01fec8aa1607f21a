# @package _global_
# Every method on the real sets. All seeds share the split whose training side tuned them, so no test event chose anything.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: glob([cms_*,atlas_*])
      seed: 0,1,2
      data.split_seed: 0
