# @package _global_
# LFW View 2, image-restricted: each of the ten folds is tested by a model fitted on the other nine.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      experiment: view2_fusion
      data.test_fold: range(10)
