# DreamerV3 at its smallest size. For a GPU, add dreamer_gpu.yaml. docs/configs.md explains each key.
train_params:
  max_steps: 200000
  cnn: compact
  recurrent_size: 512
  latents: 32
  classes: 4
  units: 64
  layers: 2
  decoder_channels: 8
  # The paper has 16 sequences of 64, and far lower rates. A CPU has time for few updates.
  batch_size: 16
  sequence_length: 16
  decisions_per_update: 16
  lr: 0.001
  actor_lr: 0.0003
  imagined_starts: 128
  horizon: 15
  gamma: 0.97
  lam: 0.95
  ent_coef: 0.003
  buffer_size: 100000
  learning_starts: 1000
  log_interval: 5
  save_interval: 25

env_params:
  game_states: practice_easy.csv
  actions: [LEFT+run, RIGHT+run, LEFT+run+jump, RIGHT+run+jump, DOWN, DOWN+jump]
  action_repeat: 2
  frame_size: [56, 80]
  color: true
  stack: 1  # The recurrent state remembers.
  reward_scale: 0.02
  # To predict a reward for new ground only, the model would have to remember the whole episode.
  backtracking: false
  death_cost: 200

log:
  video: true
