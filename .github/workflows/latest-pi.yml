# Pi has a new minor version about weekly. This finds what it breaks before users do.
name: Latest Pi

on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      # For the programs that .ci/run takes from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
      - run: sudo chown -R root . && sudo -H env "PATH=$PATH" PI_TETHER_TEST_PI=latest .ci/run
