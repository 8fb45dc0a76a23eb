# Layered over evolution.yaml.
train_params:
  action_temperature: 0  # A new network that draws its actions plays much like `random`.
