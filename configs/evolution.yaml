# The default of es, ars, ga, random-search, ns-es and nsr-es. Each takes the keys that it has, under
# its own preset if there is one. docs/configs.md explains them.
train_params:
  max_steps: 250000
  cnn: tiny
  policy: cnn
  lstm_size: 32
  activation: relu
  virtual_batch: 32
  action_temperature: 0.5  # At 0, a small step mostly changes no action, and ES learns little.
  stall_steps: 30
  behaviour_times: [25, 50, 100, 200, 400]
  population: 40
  sigma: 0.07

  lr: 0.03
  eval_prob: 0.05
  optimizer: adam
  weight_decay: 0.005

  n_parents: 3
  neighbours: 10
  behaviour_episodes: 2
  selection: novelty_prob

  elites: 1
  elite_candidates: 2
  elite_episodes: 3

  log_interval: 1
  save_interval: 5
  weights_choose_eps: 5

env_params:
  game_states: practice_easy.csv
  actions: [LEFT+run, RIGHT+run, LEFT+run+jump, RIGHT+run+jump, DOWN, DOWN+jump]
  frame_size: [56, 80]
  stack: 2

log:
  video: true
