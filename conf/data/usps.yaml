# @package _global_
# The US Postal Service digits.
defaults:
  - /family/verification@_global_
  - _self_

data:
  _target_: suite.verification.data.usps.Usps
  root: ${paths.data}/usps
  download: true

encoder:
  channels: [16, 32]

columns: {fewest: 40, second: 160, third: 800, all: all}
schedules:
  paper: {epochs: 250, batch_pairs: 512}
  quick: {epochs: 8, batch_pairs: 64}
