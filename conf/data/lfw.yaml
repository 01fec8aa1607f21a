# @package _global_
# Labeled Faces in the Wild, View 1.
defaults:
  - /family/verification@_global_
  - _self_

data:
  _target_: suite.verification.data.lfw.Lfw
  root: ${paths.data}/lfw
  download: true
  # auto takes the best aligned that is present: deepfunneled, funneled or original.
  variant: auto
  # Height and width, and the central share of each that holds the face.
  size: [64, 48]
  crop: [0.576, 0.432]

columns: {fewest: 110, second: 880, third: 1760, all: all}
schedules:
  paper: {epochs: 250, batch_pairs: 512}
  quick: {epochs: 14, batch_pairs: 64}
