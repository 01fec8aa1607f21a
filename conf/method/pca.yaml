# @package _global_
method_family: verification

method:
  _target_: suite.verification.methods.pca.Pca
  components: 64
  # 0 is plain PCA, and 1 gives every component unit variance.
  whitening: 0.0

search:
  method:
    components: {choice: [16, 24, 32, 48, 64, 96, 128, 256]}
    whitening: {choice: [0.0, 0.5, 0.0, 1.0]}
