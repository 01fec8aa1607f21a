# @package _global_
# Slide windows over z, train in each, and compare what passes a cut with the sidebands.
method_family: weak
pipeline: suite.weak.search.pipeline:search

method:
  _target_: suite.weak.search.scan.ScanSettings
  # Of the windows, in bins. A window should be about three times as wide as the peak's standard deviation.
  widths: [2, 4, 8, 12]
  # The shares of the events that the cuts keep.
  cuts: [0.0005, 0.002, 0.01, 0.05, 0.2]
  # A number from 1 makes this run that pseudo-experiment: the features are dealt out anew among the events.
  pseudo_experiment: null
  # For a sweep: part k trains windows k, k + parts, and so on. A run without a part then collects them.
  parts: 1
  part: null
