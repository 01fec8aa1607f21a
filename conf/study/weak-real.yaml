# @package _global_
# Every network method on the real sets. The split is the one whose training side tuned them.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: glob([cms_*,atlas_*])
      data.split_seed: 0
