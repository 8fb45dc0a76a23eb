name: images

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  images:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make install
      - run: make test-images
      - run: make contest AGENT=jerk STEPS=3000
      - run: test "$(wc -l < results/monitor.csv)" -gt 1
