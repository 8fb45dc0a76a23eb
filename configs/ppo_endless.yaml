# What `make train` runs. It starts more slowly than ppo.yaml, which it overrides, and gets much
# further once it has had some minutes.
train_params:
  cnn: sharp
  max_steps: 700000
  lr: 0.0012
  lr_schedule: constant  # It is still learning fast when it ends.
  muon_gain: 3
  gamma: 0.97
  n_envs: 32
  n_opt_epochs: 2
  batch_size: 512
  retry_chance: 0.7
  log_interval: 1
  save_interval: 10

env_params:
  game_states: practice_endless.csv
  death_cost: 200
