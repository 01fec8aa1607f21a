# @package _global_
# Nothing is tuned for this data.
defaults:
  - override /data: usps
  - override /method: fusion
