# Layered over evolution.yaml. It draws the networks that start the GA.
train_params:
  action_temperature: 0
