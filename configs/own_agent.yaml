# For a user's own agent that has no preset: the default PPO's levels, frames, actions and reward.
train_params:
  max_steps: 100000

env_params:
  game_states: practice_train.csv
  actions: [LEFT+run, RIGHT+run, LEFT+run+jump, RIGHT+run+jump, DOWN, DOWN+jump]
  action_repeat: 2
  frame_size: [56, 80]
  color: true
  stack: 2
  reward_scale: 0.005

log:
  video: true
