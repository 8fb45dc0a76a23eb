# Pathfinder. docs/pathfinder.md explains the method, and docs/configs.md each key.
train_params:
  weights_path: practice
  prior_weight: 50
  prior_steps: 16
  prior_reluctance: -100
  moves:
    jump: {pads: RIGHT+run+jump*6 RIGHT+run*5, jumps: true}
    run: {pads: RIGHT+run, reluctance: 30}
    run far: {pads: RIGHT+run*4, reluctance: 75}
    spin dash: {pads: DOWN*3 DOWN+jump DOWN DOWN+jump DOWN RIGHT+run*8, reluctance: 150}
    hop: {pads: RIGHT+run+jump*2 RIGHT+run*6, jumps: true, reluctance: 150}
    up and right: {pads: jump*4 RIGHT+run+jump*2 RIGHT+run*5, jumps: true, reluctance: 200}
    jump left: {pads: LEFT+run+jump*6 LEFT+run*2 NOOP*3, jumps: true, reluctance: 300}
    up and left: {pads: jump*4 LEFT+run+jump*2 LEFT+run*5, jumps: true, reluctance: 450}
    brake: {pads: LEFT+run*2 NOOP*3, reluctance: 550}
    up: {pads: jump*6 NOOP*5, jumps: true, reluctance: 550}
    back up: {pads: LEFT+run*6, reluctance: 600}
    step left: {pads: LEFT+run*2, reluctance: 600}
    wait: {pads: NOOP*4, reluctance: 600}
  timed_moves: 16
  timing_cycle: 256
  timed_reluctance: 100
  longest_jump: 40
  x_bin: 16
  y_bin: 32
  speed_bin: 5
  hope: 1800
  detour_cost: 550
  step_cost: 0.6
  death_cost: 1500
  repeat_cost: 90
  memory: 0.96
  height: true
  planning: true
