# Layered over evolution.yaml.
train_params:
  sigma: 0.01
  n_parents: 5
  action_temperature: 0
