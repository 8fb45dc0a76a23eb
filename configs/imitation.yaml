# Layered over ppo.yaml, which sets the network and the frames.
train_params:
  max_steps: 100000
  lr: 0.001
  batch_size: 128
  label_smoothing: 0.1
  round_batches: 25
  log_interval: 1
  save_interval: 10

env_params:
  game_states: null  # The levels are those of the movies. A list keeps only its own.
