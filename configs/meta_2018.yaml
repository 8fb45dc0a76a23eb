# The 2018 entry's settings for MAML and Reptile. There, an update had a task for each worker.
train_params:
  policy: cnn
  cnn: nature
  max_steps: 100000000
  lr: 0.0002
  lr_meta: 0.0002
  vf_coef: 0.5
  ent_coef: 0.01
  cliprange: 0.1
  gamma: 0.99
  lam: 0.95
  n_steps: 4500
  n_opt_epochs: 3
  batch_size: 4500
  max_grad_norm: 0.5
  n_tasks: 8
  n_traj1: 3
  n_traj2: 3
  n_envs: 1
  nmixup: 0
  log_interval: 1
  save_interval: 10
  adam_stats: all
  weights_choose_eps: 5

env_params:
  game_states: train_large.csv
  max_episode_steps: 4500
  exp_type: [x]
  exp_const: [0.005]
  color: false
  stack: 2
  scale_rew: true
