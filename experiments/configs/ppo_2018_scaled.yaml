# Layered over ppo_2018.yaml. Its own rollout of 54,000 steps would give this budget two updates.
# The shape is kept: 12 emulators, and a minibatch as large as one emulator's rollout.
train_params:
  n_steps: 128
  batch_size: 128
