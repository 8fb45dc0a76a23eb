# Layer this over rainbow_2018.yaml for the runner-up's ideas: another n-step, one more layer, and a
# shorter target interval. The values are ours, and are untried on Sonic.
train_params:
  cnn: deep
  n_step: 4
  target_interval: 1024
