# The network, optimiser, horizon and cost of a death that ppo_endless.yaml has.
train_params:
  cnn: sharp
  lr_schedule: constant
  muon_gain: 3
  gamma: 0.97

env_params:
  death_cost: 200
