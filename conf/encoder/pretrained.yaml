# A frozen model from Hugging Face under a trained linear head. It needs the extra `pretrained`, and a result that
# uses it is marked as using outside data.
_target_: suite.verification.pretrained.PretrainedSource
# A name on the hub, or a folder that `save_pretrained` wrote.
model: facebook/dinov2-small
# The side of the square that the model is shown.
size: 224
# The widths of the decoder of `seven` and `ae_siamese`.
channels: [16, 32, 64]
dim: 256
unit_length: true
