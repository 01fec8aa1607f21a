# @package _global_
# Nothing is tuned for this data.
defaults:
  - override /data: digits
  - override /method: fusion
