# Layer this over a Rainbow preset for plain double DQN. With `double: false` too, it is DQN.
train_params:
  dueling: false
  distributional: false
  noisy: false
  n_step: 1
  prioritized: false
