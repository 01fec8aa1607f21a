# @package _global_
# Your own event tables. `method=NAME` chooses another weak method.
defaults:
  - override /data: events
  - override /method: robust_wsc
