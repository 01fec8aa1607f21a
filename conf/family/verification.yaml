# @package _global_
# What the verification data sets share.
defaults:
  - /encoder: conv
  - _self_

family: verification
pipeline: suite.verification.pipeline:train_and_evaluate
# For suite.build.
new_module: suite.verification.fitting:new_network
# The readable part of a run folder's name.
label: labeled-${data.labeled}

# What a hyper-parameter search maximises. On a few hundred pairs it is steadier than accuracy.
objective: val/auc

# fewest, second, third or all: a label budget from the data set's `columns`, so that one study spans data sets.
column: all

data:
  cache: ${paths.cache}
  # Labelled training pairs: a number, or all.
  labeled: ${columns.${column}}
  # 0 to 4: evaluate on that validation fold of the training side, and leave the test pairs untouched.
  fold: null
  # The share of positives among the unlabelled pairs; null if it is unknown.
  positive_share: 0.5
  batch_pairs: ${schedules.${budget}.batch_pairs}
