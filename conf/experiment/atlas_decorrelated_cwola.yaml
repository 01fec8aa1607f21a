# @package _global_
defaults:
  - override /data: atlas
  - override /method: decorrelated_cwola
