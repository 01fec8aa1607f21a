# @package _global_
# BHSig260 Hindi, cut to the shape of BiosecurID-SONOF: an open stand-in for it.
defaults:
  - /family/verification@_global_
  - _self_

data:
  _target_: suite.verification.data.signatures.Bhsig
  root: ${paths.data}/bhsig260
  size: [80, 80]

encoder:
  channels: [16, 32, 64, 64]

columns: {fewest: 160, second: 640, third: 1280, all: all}
schedules:
  paper: {epochs: 250, batch_pairs: 512}
  quick: {epochs: 10, batch_pairs: 64}
