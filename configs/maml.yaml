# Layered over ppo.yaml, which sets the network, the frames and the rest of the inner loop.
train_params:
  n_tasks: 4
  n_steps: 128
  n_traj1: 1
  n_traj2: 1
  lr: 0.0002
  lr_meta: 0.001
  adam_stats: none
  log_interval: 1
  save_interval: 10
