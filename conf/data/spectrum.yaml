# @package _global_
# The events of a search. They are read as those of data=events are, and need no fractions.
family: weak
pipeline: suite.weak.search.pipeline:search
label: ""

data:
  _target_: suite.weak.search.events.SearchEvents
  title: search
  # A file, a folder, a glob or a list of them, each perhaps followed by :TREE.
  files: null
  tree: null
  features: null
  # The column in which to look for a peak.
  z: null
  # A number of equal bins, or their edges. null takes 40 that widen as the spectrum falls.
  bins: null
  weight: null
  # A cut, such as "pt > 20 && abs(eta) < 2.4".
  selection: null
  # The number that stands for a missing value, such as -999.
  missing: null

# A search has one size, whatever the budget, and runs on the CPU.
trainer:
  max_epochs: 1
  accelerator: cpu
  precision: 32-true
