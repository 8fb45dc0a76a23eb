# One update after each episode. docs/configs.md explains each key.
train_params:
  max_steps: 150000
  cnn: openai1
  lr: 0.001
  gamma: 0.99
  log_interval: 10
  save_interval: 50
  adam_stats: all
  weights_choose_eps: 5

env_params:
  game_states: practice_easy.csv
  actions: [LEFT+run, RIGHT+run, LEFT+run+jump, RIGHT+run+jump, DOWN, DOWN+jump]
  frame_size: [56, 80]
  stack: 3

log:
  video: true
