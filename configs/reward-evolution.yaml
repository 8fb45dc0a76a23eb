# Layered over ppo.yaml, which sets the frames and the rest of each individual's training.
train_params:
  max_steps: 100000
  n_steps: 128
  batch_size: 64
  lr_schedule: constant
  rollouts: 3

  # The most that each term can be. Costs are in the game's points, and bonuses are exp_const.
  term_limits: {progress_weight: 2, retreat_cost: 1, x: 0.01, obs: 0.002, step_cost: 5, death_cost: 500}
  population: 6
  elites: 1
  tournament_size: 2
  crossover_prob: 0.5
  sbx_eta: 5
  mutation_share: 0.2
  mutation_strength: 0.1

  stall_steps: 22
  behaviour_times: [12, 25, 50, 100, 200]
  log_interval: 1
  save_interval: 2

env_params:
  game_states: practice_easy.csv
