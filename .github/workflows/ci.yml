name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      # For the programs that .ci/run takes from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
      # As root, since it installs packages and some tests change user or make namespaces.
      - run: sudo chown -R root . && sudo -H env "PATH=$PATH" .ci/run

  pack:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mlugg/setup-zig@v2
        with:
          version: 0.15.2
      - run: npm ci
      - name: Build all four targets, check the glibc floor and pack
        run: ZIG=zig npm pack
      - uses: actions/upload-artifact@v7
        with:
          name: tarball
          path: pi-tether-*.tgz

  prebuilds:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        image: ["node:26-slim", "node:26-alpine"]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: tarball
      - name: Install with no compiler, and prove containment on the native back end
        env:
          IMAGE: ${{ matrix.image }}
        run: |
          docker run --rm --volume "$PWD:/tarball:ro" "$IMAGE" sh -ec '
            npm install -g --ignore-scripts @earendil-works/pi-coding-agent /tarball/*.tgz >&2
            pi-automode --check --json' | tee report.json
          jq --exit-status '.ok and .backend.name == "native" and .containment.proved' report.json
