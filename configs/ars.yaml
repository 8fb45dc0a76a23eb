# Layered over evolution.yaml.
train_params:
  lr: 0.04
  top_directions: 8
