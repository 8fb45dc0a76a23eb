# What 2018's evolution files leave unsaid. They layer over this.
train_params:
  max_steps: 1000000000
  cnn: small
  policy: cnn
  lstm_size: 256
  activation: relu
  virtual_batch: 128
  stall_steps: 0
  behaviour_times: [100, 250, 500, 1000, 2000, 3000]
  population: 1000
  sigma: 0.005

  lr: 0.01
  eval_prob: 0.01
  optimizer: adam
  weight_decay: 0.005
  top_directions: 100

  n_parents: 3
  neighbours: 10
  behaviour_episodes: 1
  selection: novelty_prob

  elites: 1
  elite_candidates: 10
  elite_episodes: 3

  log_interval: 1
  save_interval: 20
  weights_choose_eps: 5

env_params:
  game_states: SonicTheHedgehog-Genesis/LabyrinthZone.Act1
