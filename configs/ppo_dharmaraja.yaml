# Layer this over ppo_2018.yaml for the winner's ideas: colour, more actions, and a bonus for frames
# with a new perceptual hash. The values are ours, and are untried on Sonic.
env_params:
  color: true
  actions: [LEFT+run, RIGHT+run, LEFT+DOWN, RIGHT+DOWN, DOWN, DOWN+jump, jump,
    LEFT+run+jump, RIGHT+run+jump, NOOP]
  exp_type: [hash]
  exp_const: [0.005]
