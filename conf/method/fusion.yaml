# @package _global_
method_family: verification

method:
  _target_: suite.verification.methods.fusion.Fusion
  # For the ablation: local_whitening, fisher, contrastive, diffusion, adapted, self_training or weights.
  without: null

trainer:
  max_epochs: ${fusion_epochs.${budget}}

# Of the contrastive network, at 50 steps an epoch.
fusion_epochs: {paper: 24, quick: 8}
