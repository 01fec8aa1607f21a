_target_: suite.verification.encoders.ConvEncoder
# The widths of the convolution blocks, each of which halves the image.
channels: [16, 32, 64]
dim: 256
unit_length: true
dropout: 0.0
