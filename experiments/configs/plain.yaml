# Over ppo_endless.yaml: episodes start as usual, and the rate stays up. A rate that falls to 0 in
# eight minutes leaves every row too early in its learning to tell them apart.
train_params:
  lr_schedule: constant
  retry_chance: 0
