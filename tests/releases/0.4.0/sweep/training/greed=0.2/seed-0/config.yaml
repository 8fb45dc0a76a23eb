train_params:
  workers: null
  worker_wait: 300.0
  worker_silence: 30.0
  worker_memory: 4096
  max_steps: 30
  seed: 0
  device: auto
  weights_path: []
  frozen: false
  max_seconds: null
  log_interval: 10
  save_interval: 50
  weights_choose_eps: 5
  adam_stats: all
  threads: 0
  episodes_per_round: 4
  greed: 0.2
env_params:
  game_states: practice_easy.csv
  max_episode_steps: 10
  actions: [[LEFT], [RIGHT], [LEFT, B], [RIGHT, B], [DOWN], [DOWN, B]]
  action_repeat: 2
  backtracking: true
  progress_weight: 1.0
  retreat_cost: 0.0
  step_cost: 0.0
  death_cost: 0.0
  scale_rew: true
  reward_scale: 0.005
  color: true
  frame_size: [56, 80]
  small_size: false
  stack: 2
  exp_type: []
  exp_const: []
  wrappers: []
  budget: 1000000
  socket_dir: null
log:
  log_dir: runs
  keep_checkpoints: 3
  recent_episodes: 100
  eval_games: Dasher-Genesis/DuneZone.Act3
  eval_interval: 100000
  eval_episodes: 1
  tensorboard: false
  wandb: null
  video: false
agent_params: {}
