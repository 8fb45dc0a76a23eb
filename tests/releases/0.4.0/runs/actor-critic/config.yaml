train_params:
  max_steps: 64
  seed: 0
  device: cpu
  weights_path: []
  frozen: false
  max_seconds: null
  log_interval: 10
  save_interval: 50
  weights_choose_eps: 5
  adam_stats: all
  threads: 0
  cnn: parts:Plain
  precision: auto
  lr: 0.001
  gamma: 0.99
  chunk_size: 256
env_params:
  game_states: practice_easy.csv
  max_episode_steps: 12
  actions: [[LEFT], [RIGHT], [LEFT, B], [RIGHT, B], [DOWN], [DOWN, B]]
  action_repeat: 1
  backtracking: true
  progress_weight: 1.0
  retreat_cost: 0.0
  step_cost: 0.0
  death_cost: 0.0
  scale_rew: true
  reward_scale: 0.01
  color: false
  frame_size: [20, 20]
  small_size: false
  stack: 1
  exp_type: []
  exp_const: []
  wrappers: []
  budget: 1000000
  socket_dir: null
log:
  log_dir: runs
  keep_checkpoints: 0
  recent_episodes: 100
  eval_games: null
  eval_interval: 100000
  eval_episodes: 1
  tensorboard: false
  wandb: null
  video: false
