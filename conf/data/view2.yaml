# @package _global_
# Labeled Faces in the Wild, View 2: the standard ten folds.
defaults:
  - lfw
  - _self_

data:
  _target_: suite.verification.data.lfw.LfwView2
  # 0 to 9: the fold that is tested.
  test_fold: 0

label: fold-${data.test_fold}_labeled-${data.labeled}
