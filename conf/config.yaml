defaults:
  - _self_
  - budget: paper
  - trainer: default
  - logger: csv
  - data: null
  - method: null
  - experiment: null
  - study: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# The data split and the training.
seed: 0

paths:
  # Raw data. Only read, except that missing data is downloaded there.
  data: ${oc.env:SUITE_DATA,${user_cache:}/data}
  # Prepared HDF5 files.
  cache: ${oc.env:SUITE_CACHE,${user_cache:}/prepared}
  runs: runs

# Beyond this size, the longest unused entries of paths.cache are removed, if they can be made again.
cache_gb: 10

# Discard an existing result or checkpoint, and start the run again.
overwrite: false

# A number here takes the keys under `search` from that trial of the hyper-parameter search.
trial: null
search: {}

hydra:
  # Runs name their own folders, so Hydra writes nothing but a sweep's bookkeeping.
  run:
    dir: .
  sweep:
    dir: ${expand_user:${paths.runs}}/.sweeps/${now:%Y-%m-%d_%H-%M-%S_%f}
    subdir: .
  output_subdir: null
  job:
    name: suite
    chdir: false
  callbacks:
    monitor:
      _target_: suite.core.cli.sweep.StartMonitor
  help:
    template: |
      Learning from few or weak labels.

        python -m suite.run experiment=NAME [key=value ...]       one run
        python -m suite.run -m experiment=A,B seed=0,1,2          a sweep
        python -m suite.run study=NAME [key=value ...]            a packaged sweep
        python -m suite.run experiment=NAME --cfg job             show all of a run's settings
        python -m suite.run --config-dir DIR ...                  add your own configs and methods
        python -m suite.report RUNS_DIR -o OUT_DIR                tables and figures

      == Choices (group=option) ==

      $APP_CONFIG_GROUPS
      == Settings (key=value) ==

      $CONFIG
