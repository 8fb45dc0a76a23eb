# An ensemble of models, and MAML with each as a task. docs/configs.md explains each key.
train_params:
  max_steps: 300000
  cnn: compact
  models: 5
  features: 32
  units: 128
  layers: 2
  decoder_channels: 8
  batch_size: 40
  sequence_length: 5
  decisions_per_update: 32
  lr: 0.001
  lr_inner: 0.05
  lr_meta: 0.0005
  imagined_starts: 128
  horizon: 5
  gamma: 0.94
  lam: 0.9
  ent_coef: 0.05
  buffer_size: 50000
  learning_starts: 1000
  log_interval: 5
  save_interval: 25

env_params:
  game_states: practice_easy.csv
  actions: [LEFT+run, RIGHT+run, LEFT+run+jump, RIGHT+run+jump, DOWN, DOWN+jump]
  action_repeat: 2
  frame_size: [56, 80]
  color: true
  stack: 2
  reward_scale: 0.02

log:
  video: true
