# What `make results` runs. Each row is an agent's preset, with any further arguments of `train`
# and `evaluate`. docs/results.md has the tables.

validation:
  train_games: practice_train.csv
  test_games: practice_validation.csv
  budget: 6000
  solve: practice_routes.csv
  others_train_for: 20000  # Every agent that no row names.
  rows:
    pathfinder: {title: "`pathfinder`, no prior", agent: pathfinder, seeds: 3, test: --checkpoint none}
    pathfinder_prior: {title: "`pathfinder`, the bundled prior", agent: pathfinder, seeds: 3}
    ppo: {agent: ppo, seeds: 3, steps: 100000}
    ppo_2018:
      title: "`ppo`, 2018's recipe"
      agent: ppo
      seeds: 3
      steps: 100000
      train: --config ppo_2018.yaml experiments/configs/ppo_2018_scaled.yaml
      test: --config ppo_2018.yaml experiments/configs/ppo_2018_scaled.yaml ppo_2018_test.yaml
    jerk: {agent: jerk, seeds: 3}
    imitation: {agent: imitation, steps: 20000, train: "--games practice_routes.csv --movies {routes}"}
    ppo_longer: {title: "`ppo`, for its preset's steps", agent: ppo, steps: 300000}

validation_100k:
  train_games: practice_train.csv
  test_games: practice_validation.csv
  budget: 100000
  rows:
    pathfinder: {title: "`pathfinder`, no prior", agent: pathfinder, seeds: 3, test: --checkpoint none}
    pathfinder_prior: {title: "`pathfinder`, the bundled prior", agent: pathfinder, seeds: 3}
    jerk: {agent: jerk}

validation_1m:
  train_games: practice_train.csv
  test_games: practice_validation.csv
  budget: 1000000
  rows:
    pathfinder: {title: "`pathfinder`, no prior", agent: pathfinder, test: --checkpoint none}

bundled:
  train_games: practice_endless.csv
  test_games: practice_unseen.csv
  budget: 3000
  rows:
    frozen: {title: "the bundled policy, frozen", agent: ppo, seeds: 3, test: --checkpoint practice --frozen}

# On generated levels that pathfinder was not tuned on.
pathfinder_parts:
  train_games: practice_train.csv
  test_games: practice_generated.csv
  budget: 20000
  rows:
    whole: {title: "`pathfinder`, no prior", agent: pathfinder, seeds: 2, test: --checkpoint none}
    no_height:
      title: without height
      agent: pathfinder
      seeds: 2
      test: --checkpoint none --set train_params.height=false
    no_planning:
      title: without planning
      agent: pathfinder
      seeds: 2
      test: --checkpoint none --set train_params.planning=false
    no_exploration:
      title: without exploration
      agent: pathfinder
      seeds: 2
      test: &no_exploration >-
        --checkpoint none --set train_params.hope=0 --set train_params.repeat_cost=0
        --set train_params.detour_cost=1e6

pathfinder_parts_100k:
  train_games: practice_train.csv
  test_games: practice_generated.csv
  budget: 100000
  rows:
    whole: {title: "`pathfinder`, no prior", agent: pathfinder, test: --checkpoint none}
    no_exploration: {title: without exploration, agent: pathfinder, test: *no_exploration}

# On training levels alone, since the default's settings were chosen by it.
ablation:
  train_games: practice_tune.csv
  test_games: practice_holdout.csv
  budget: 6000
  rows:
    plain:
      title: "`ppo`, fine-tuned with no bonus"
      agent: ppo
      steps: 100000
      test: --set env_params.exp_type=[]
    frozen: {title: no fine-tuning, agent: ppo, weights: plain, test: --frozen}
    x:
      title: "with the `x` bonus"
      agent: ppo
      weights: plain
      test: --set env_params.exp_type=x --set env_params.exp_const=0.005
    obs:
      title: "with the `obs` bonus"
      agent: ppo
      weights: plain
      test: --set env_params.exp_type=obs --set env_params.exp_const=0.001
    hash:
      title: "with the `hash` bonus"
      agent: ppo
      weights: plain
      test: --set env_params.exp_type=hash --set env_params.exp_const=0.005
    choice:
      title: choosing among the run's three checkpoints
      agent: ppo
      weights: plain
      every_checkpoint: true
      test: --set env_params.exp_type=[]
    mixup:
      title: trained with mixup
      agent: ppo
      steps: 100000
      train: --set train_params.nmixup=2
      test: --set env_params.exp_type=[]

# Each row has eight minutes on one core. Where it needs routes, `solve` takes 125 s of those.
methods:
  train_games: practice_endless.csv
  test_games: practice_endless_tune.csv
  held_out_episodes: 4
  solve: practice_routes.csv
  rows:
    endless:
      title: PPO on endless levels
      agent: ppo
      steps: 100000000
      seconds: 480
      train: --config ppo_endless.yaml --set train_params.retry_chance=0
    acts:
      title: on the 24 training acts instead
      agent: ppo
      steps: 100000000
      seconds: 480
      train: --config ppo_endless.yaml --set train_params.retry_chance=0 --games practice_train.csv
    level_replay:
      title: with prioritised level replay
      agent: ppo
      steps: 100000000
      seconds: 480
      train: --config ppo_endless.yaml --set train_params.retry_chance=0 --set train_params.level_replay=0.5
    retries:
      title: with retries
      agent: ppo
      steps: 100000000
      seconds: 480
      train: --config ppo_endless.yaml
    routes:
      title: with starts on 18 routes
      agent: ppo
      steps: 100000000
      seconds: 355
      train: --config ppo_endless.yaml --set train_params.retry_chance=0 --set train_params.routes={routes}
    imitation:
      title: "`imitation` of those routes, alone"
      agent: imitation
      steps: 100000
      train: --movies {routes} --set train_params.cnn=sharp --set train_params.gamma=0.97
    after_imitation:
      title: PPO from that imitation
      agent: ppo
      steps: 100000000
      seconds: 325
      starts_from: imitation
      train: --config ppo_endless.yaml --set train_params.retry_chance=0
    alphazero:
      title: "`alphazero`"
      agent: alphazero
      steps: 100000000
      seconds: 480
      train: --workers 1 --config experiments/configs/alphazero_sharp.yaml
