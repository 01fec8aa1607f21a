# @package _global_
# What the weakly supervised data sets share.
family: weak
pipeline: suite.weak.pipeline:train_and_evaluate
# For suite.build.
new_module: suite.weak.pipeline:new_module
# The readable part of a run folder's name.
label: replicas-${replicas}
# The metric that tuning maximises.
objective: val/auc

# Independent networks trained in one run. They share batches.
replicas: 30

encoder:
  # The widths of the hidden ReLU layers.
  hidden: [50]

data:
  # Events that a step samples from its bin, or all.
  batch_events: ${schedules.${budget}.batch_events}
  # true: evaluate on events that no test uses, and name the metrics val/.
  tuning: false

trainer:
  # These networks are too narrow to gain from bfloat16, whose rounding would tie their scores.
  precision: 32-true
