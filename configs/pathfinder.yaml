# Pathfinder. docs/pathfinder.md explains the method, and docs/configs.md each key.
train_params:
  weights_path: practice
  prior_steps: 16
  moves:
    spin dash: {pads: RIGHT DOWN*3 DOWN+jump DOWN DOWN+jump DOWN RIGHT+run*8, jumps: true}
    down: {pads: DOWN*8, jumps: true}
    up: {pads: UP*8, jumps: true}
  rush_stake: 0.1
  review_steps: 50000
  timed_moves: 8
  timing_cycle: 64
  longest_jump: 40
  x_bin: 16
  y_bin: 32
  step_cost: 0.2
  repeat_cost: 20
  memory: 0.9
  height: true
  planning: true
