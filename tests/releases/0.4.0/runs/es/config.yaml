train_params:
  population: 4
  sigma: 0.07
  lr: 0.03
  eval_prob: 0.05
  optimizer: adam
  momentum: 0.9
  weight_decay: 0.005
  workers: '1'
  worker_wait: 300.0
  worker_silence: 30.0
  worker_memory: 4096
  stall_steps: 30
  behaviour_times: [4, 8]
  max_steps: 64
  seed: 0
  device: cpu
  weights_path: []
  frozen: false
  max_seconds: null
  log_interval: 1
  save_interval: 5
  weights_choose_eps: 5
  adam_stats: none
  threads: 0
  cnn: parts:Plain
  precision: auto
  policy: cnn
  lstm_size: 32
  activation: relu
  action_temperature: 0.5
  virtual_batch: 4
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
