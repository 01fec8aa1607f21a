# @package _global_
# One configuration for all data, so nothing is searched. docs/events-method.md explains each part.
method_family: weak

method:
  _target_: suite.weak.methods.robust_wsc.RobustWsc
  # Fail, with the reason, where the score would sculpt a false peak. false only warns.
  guard: true
  # false: the networks alone.
  trees: true
  # The networks' steps of an epoch, and the least events of a step.
  steps: 40
  batch_size: 1024
  learning_rate: 2.0e-2
  weight_decay: 0.3
  # The weight of a group lasso on each input.
  sparsity: 0.004
  # Gaussian noise on every input, and on a decorrelated one for each unit of its dependence on z.
  input_noise: 0.05
  z_noise: 0.75
  # Let each class's spectrum tilt with the features, at this cost for the squared tilt.
  tilt: true
  tilt_penalty: 0.002
  # The weight of self-training, and the temperature that sharpens its labels.
  self_training: 2.0
  temperature: 0.3

encoder:
  hidden: [32, 32]
  decorrelate: true
  # Replace a feature with long tails by the Gaussian score of its rank.
  ranks: true

# Half of the other methods' epochs, since the trees do the rest.
schedules:
  paper: {epochs: 20}
  quick: {epochs: 10}
