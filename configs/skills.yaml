# DIAYN and DADS. docs/configs.md explains each key.
train_params:
  max_steps: 500000
  skills: 10
  skill_decisions: 18
  turn_decisions: 6
  position: [x, y]
  model_lr: 0.003
  choice_decisions: 2
  goal_reward: 400
  greedy: true
  place_width: 100
  policy: cnn
  cnn: compact
  lr: 0.0007
  lr_schedule: linear
  vf_coef: 0.5
  ent_coef: 0.02
  cliprange: 0.2
  clip_value: false
  gamma: 0.85
  lam: 0.8
  n_steps: 64
  n_opt_epochs: 2
  batch_size: 128
  max_grad_norm: 0.5
  n_envs: 8
  nmixup: 0
  log_interval: 8
  save_interval: 70

env_params:
  game_states: practice_easy.csv
  # Each direction, with and without one button. Nothing here says what the buttons do.
  actions: [NOOP, LEFT+run, RIGHT+run, UP, DOWN, jump, LEFT+run+jump, RIGHT+run+jump, UP+jump, DOWN+jump]
  action_repeat: 2
  frame_size: [56, 80]
  color: true
  stack: 2
  # Training ignores the reward. At test time, its sum must say where the hero is.
  backtracking: false
  scale_rew: false

log:
  video: true
