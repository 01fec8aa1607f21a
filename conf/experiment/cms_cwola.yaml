# @package _global_
defaults:
  - override /data: cms
  - override /method: cwola
