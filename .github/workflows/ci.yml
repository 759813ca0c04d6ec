name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The tests are written against Debian 12's packages. Slurm gets a network namespace of its own.
    container:
      image: node:20-bookworm
      options: --init --cap-add SYS_ADMIN --cap-add NET_ADMIN --shm-size 1g
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
