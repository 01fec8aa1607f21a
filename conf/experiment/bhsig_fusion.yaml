# @package _global_
# Nothing is tuned for this data. A signature is worth more pixels, and is wider than it is high.
defaults:
  - override /data: bhsig
  - override /method: fusion

data:
  size: [64, 160]
