# What `make results` runs. Each row is an agent's preset, with any further arguments of `train`
# and `evaluate`. docs/results.md has the tables.

# The main agents on equal terms. Pathfinder and JERK have nothing to train.
validation:
  train_games: practice_train.csv
  test_games: practice_validation.csv
  budgets: [6000, 100000]
  ranked: true
  rows:
    pathfinder: {title: "`pathfinder`, no prior", agent: pathfinder, seeds: 3, test: --checkpoint none}
    jerk: {agent: jerk, seeds: 3}
    ppo: {agent: ppo, seeds: 3, steps: 100000}
    ppo_2018:
      title: "`ppo`, 2018's recipe"
      agent: ppo
      seeds: 3
      steps: 100000
      train: --config ppo_2018.yaml experiments/configs/ppo_2018_scaled.yaml
      test: --config ppo_2018.yaml experiments/configs/ppo_2018_scaled.yaml ppo_2018_test.yaml
    maml: {agent: maml, seeds: 3, steps: 100000}
    reptile: {agent: reptile, seeds: 3, steps: 100000}
    rainbow: {agent: rainbow, seeds: 3, steps: 100000}

# A table of its own, because the prior trained for much longer than the agents above.
validation_prior:
  train_games: practice_train.csv
  test_games: practice_validation.csv
  budgets: [6000]
  rows:
    pathfinder_prior: {title: "`pathfinder`, the bundled prior", agent: pathfinder, seeds: 3}

validation_policy:
  train_games: practice_train.csv
  test_games: practice_validation.csv
  budgets: [6000]
  rows:
    frozen: {title: "the bundled policy, frozen", agent: ppo, seeds: 3, test: --checkpoint practice --frozen}
    tuned: {title: "the bundled policy, fine-tuned", agent: ppo, seeds: 3, test: --checkpoint practice}

looper_validation:
  train_games: looper_train.csv
  test_games: looper_validation.csv
  budgets: [6000, 100000]
  ranked: true
  rows:
    jerk: {agent: jerk, seeds: 3}
    pathfinder: {agent: pathfinder, seeds: 3}
    ppo: {agent: ppo, steps: 100000}
    rainbow: {agent: rainbow, steps: 100000}

looper_test:
  train_games: looper_train.csv
  test_games: looper_test.csv
  budgets: [6000, 100000]
  ranked: true
  rows:
    jerk: {agent: jerk, seeds: 3}
    pathfinder: {agent: pathfinder, seeds: 3}
    ppo: {agent: ppo, steps: 100000}
    rainbow: {agent: rainbow, steps: 100000}

bundled:
  train_games: practice_endless.csv
  test_games: practice_unseen.csv
  budgets: [3000]
  rows:
    frozen: {title: "the bundled policy, frozen", agent: ppo, seeds: 3, test: --checkpoint practice --frozen}

# The other agents. They are scored on the level that they trained on, without further learning.
one_level:
  train_games: practice_easy.csv
  test_games: practice_easy.csv
  budgets: [20000]
  solve: practice_easy.csv
  ranked: true
  others_train_for: 250000
  rows:
    imitation: {agent: imitation, steps: 250000, train: "--movies {routes}", test: --frozen}
    alphazero: {agent: alphazero, steps: 250000, test: --frozen}
    simple: {agent: simple}

# The reference implementations, each for a time that two cores can afford. Skills are not frozen,
# because choosing among them is all that they learn from the reward.
reference:
  train_games: practice_easy.csv
  test_games: practice_easy.csv
  budgets: [20000]
  curves: true
  rows:
    a3c: {agent: a3c, steps: 500000, train: --workers 2, test: --frozen}
    diayn: {agent: diayn, seeds: 3, steps: 500000}
    dads: {agent: dads, seeds: 3, steps: 500000}
    dreamer: {agent: dreamer, steps: 150000, test: --frozen}
    mb-mpo: {agent: mb-mpo, steps: 300000, test: --frozen}
    simple: {agent: simple, seeds: 3}

# On training levels alone, since the default's settings were chosen by it.
ablation:
  train_games: practice_tune.csv
  test_games: practice_holdout.csv
  budgets: [6000]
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
