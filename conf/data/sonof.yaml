# @package _global_
# BiosecurID-SONOF, from a licensee's own copy.
defaults:
  - /family/verification@_global_
  - _self_

data:
  _target_: suite.verification.data.signatures.Sonof
  root: ${paths.data}/sonof
  size: [80, 80]

encoder:
  channels: [16, 32, 64, 64]

columns: {fewest: 160, second: 640, third: 1280, all: all}
schedules:
  paper: {epochs: 250, batch_pairs: 512}
  quick: {epochs: 10, batch_pairs: 64}
