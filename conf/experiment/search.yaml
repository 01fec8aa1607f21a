# @package _global_
# A search for a peak of unknown position in your own event tables. docs/search.md explains it.
defaults:
  - override /data: spectrum
  - override /method: scan
