# @package _global_
# The digits that ship with scikit-learn. Nothing is downloaded.
defaults:
  - /family/verification@_global_
  - _self_

data:
  _target_: suite.verification.data.digits.Digits

encoder:
  channels: [16, 32]

columns: {fewest: 40, second: 160, third: 640, all: all}
schedules:
  paper: {epochs: 250, batch_pairs: 512}
  quick: {epochs: 20, batch_pairs: 64}
