# Layered over dreamer.yaml: the widths of DreamerV3's second size, with the paper's batches and rates.
# It has not been trained or tuned.
train_params:
  max_steps: 1000000
  cnn: sharp
  recurrent_size: 2048
  classes: 16
  units: 256
  layers: 3
  decoder_channels: 32
  sequence_length: 64
  lr: 0.0001
  actor_lr: 0.00003
  imagined_starts: 1024
  gamma: 0.997
  ent_coef: 0.0003
  buffer_size: 250000
