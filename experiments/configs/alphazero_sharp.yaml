# The network, optimiser, horizon and cost of a death that the rows of PPO have.
train_params:
  cnn: sharp
  lr_schedule: constant
  muon_gain: 3
  gamma: 0.97

env_params:
  death_cost: 200
