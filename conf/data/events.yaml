# @package _global_
# Your own event tables: CSV, Parquet, HDF5 or ROOT. docs/events.md explains every key.
defaults:
  - /family/weak@_global_
  - _self_

data:
  _target_: suite.weak.data.user_events.EventTable
  title: events
  # A file, a folder, a glob or a list of them, each perhaps followed by :TREE.
  files: null
  # In place of files and label, where each class has its own files or trees.
  signal_files: null
  background_files: null
  tree: null
  # Columns, or expressions such as log(pt). With truth, null takes every other column of numbers.
  features: null
  # The column that is binned, and a number of equal bins or their edges. null takes the bins of data.fractions.
  # An open outer edge is -inf or inf.
  z: null
  bins: null
  # In place of z and bins: a column that names each event's group.
  group: null
  weight: null
  # A cut, such as "pt > 20 && abs(eta) < 2.4".
  selection: null
  # The number that stands for a missing value, such as -999.
  missing: null
  # A table low,high,fraction or low,high,signal,background. For groups, group,fraction or file,fraction.
  fractions: null
  # Your statement that, within each class, the features do not depend on z. Fractions without a peak need it, or truth.
  independent: false
  # In place of fractions: roughly where in z the signal peaks. The run fits it. docs/events-peak.md has the next five.
  peak: null
  # A shape's name, a list of names, or a template's file. null weighs all the standard shapes.
  signal_shape: null
  background_shape: null
  # The positions of further peaks or a template's file, and its [yield, error] where that is known.
  peaking_background: null
  peaking_yield: null
  # A fit with a smaller p-value stops the run.
  least_p_value: 0.001
  # A truth column, and its value for signal.
  label: null
  signal: null
  test_share: 0.2
  # Draws another split and other folds. They are the same for every seed.
  split_seed: null
  # Also train this many folds, so that suite.predict scores each training event by networks that never saw it.
  folds: null
  # For studies: multiply all fractions by a factor, and give each a relative Gaussian error.
  fraction_scale: 1.0
  fraction_noise: 0.0
  cache: ${paths.cache}

replicas: 10

encoder:
  hidden: [32, 32]
  # Remove the features' dependence on z before the network sees them. robust_wsc turns this on.
  decorrelate: false

schedules:
  paper: {epochs: 40, batch_events: 1024}
  quick: {epochs: 20, batch_events: 512}

# Small samples overfit, so a search includes the schedule's length.
search:
  trainer:
    max_epochs: {choice: [5, 10, 20, 40, 80]}
