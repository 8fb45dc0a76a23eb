# Layered over rainbow.yaml. The learners are plain double DQN, with n-step returns.
train_params:
  max_steps: 100000
  cnn: tiny
  n_envs: 1
  dueling: false
  distributional: false
  noisy: false
  prioritized: false
  lr: 0.001
  steps_per_update: 16
  target_interval: 2000
  epsilon_end: 0.05

  gammas: [0.9, 0.97, 0.99]
  rollouts: 6
  allocation: ucb
  ucb_coef: 0.9
  temperature: 1.0
  value_rate: 0.2

  population: 6
  elites: 1
  tournament_size: 3
  crossover_prob: 0.3
  mutation_share: 0.1
  mutation_strength: 0.1
  sync_interval: 5

  stall_steps: 45
  behaviour_times: [25, 50, 100, 200, 400]
  log_interval: 1
  save_interval: 10

env_params:
  game_states: practice_easy.csv
