# The joint PPO recipe of the contest's fourth-place entry, on the 47 training levels.
# (The entry trained on all.csv, which includes the validation levels.)
train_params:
  policy: cnn
  cnn: nature
  max_steps: 100000000
  lr: 0.0002
  vf_coef: 0.5
  ent_coef: 0.01
  cliprange: 0.1
  gamma: 0.99
  lam: 0.95
  n_steps: 4500
  n_opt_epochs: 3
  batch_size: 4500
  max_grad_norm: 0.5
  n_envs: 12
  nmixup: 2
  log_interval: 5
  save_interval: 20
  adam_stats: weight_stats
  weights_choose_eps: 5

env_params:
  game_states: train_large.csv
  max_episode_steps: 4500
  exp_type: [x, obs]
  exp_const: [0.005, 0.0001]
  color: false
  stack: 2
  scale_rew: true
  small_size: false
