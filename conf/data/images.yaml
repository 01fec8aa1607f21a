# @package _global_
# A user's own images. docs/images.md explains each key.
defaults:
  - /family/verification@_global_
  - _self_

data:
  _target_: suite.verification.data.user.data_set.UserImages
  # One subfolder an identity, with loose files and unlabeled/ as unlabelled images. With `pairs`, any folder.
  root: null
  # Tables `first,second,same`, with paths from `root`.
  pairs: null
  test_pairs: null
  # Forgeries and look-alikes: patterns such as '*_forg', whose first * is an identity's folder; a table `first,second`.
  hard_negatives: auto
  hard_pairs: null
  # Writing on a plain ground; a mirror image keeps the identity.
  ink: false
  mirror: false
  positive_share: null
  # [height, width], and true or false. auto chooses from the images.
  size: auto
  colour: auto

columns: {all: all}
# An epoch has 8 to 200 steps, however many images there are.
schedules:
  paper: {epochs: 40, batch_pairs: 64}
  quick: {epochs: 10, batch_pairs: 64}
