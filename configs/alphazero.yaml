# Layered over ppo.yaml, which sets the network and the frames.
train_params:
  simulations: 6
  considered_actions: 4
  value_scale: 0.05
  round_episodes: 2
  stall_decisions: 40
  buffer_size: 10000
  replay_ratio: 8
  log_interval: 1
  save_interval: 20
