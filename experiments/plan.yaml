# What `make results` runs. Each row is an agent's preset, with any further arguments of `train`
# and `evaluate`. docs/results.md has the tables.

validation:
  train_games: practice_train.csv
  test_games: practice_validation.csv
  budget: 10000
  rows:
    ppo_2018:
      title: "`ppo`, 2018's recipe"
      agent: ppo
      seeds: 3
      steps: 150000
      train: --config ppo_2018.yaml experiments/configs/ppo_2018_scaled.yaml
      test: --config ppo_2018.yaml experiments/configs/ppo_2018_scaled.yaml ppo_2018_test.yaml
