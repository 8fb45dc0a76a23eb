# Layer this over ppo_2018.yaml for what the entry changed at test time.
train_params:
  n_envs: 1
  nmixup: 0

env_params:
  exp_const: [0.005, 0.001]
