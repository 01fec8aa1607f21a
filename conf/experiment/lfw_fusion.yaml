# @package _global_
# Nothing is tuned for this data. These are facts about it: a face is worth more pixels, and has a mirror image.
defaults:
  - override /data: lfw
  - override /method: fusion

data:
  size: [112, 88]
  crop: [0.544, 0.424]
  mirror: true
