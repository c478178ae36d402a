name: CI

on:
  push:
    branches: [main]
  pull_request:
    # `edited`, because the title and the description are what Shipmoor checks the change against.
    types: [opened, edited, reopened, synchronize]

permissions: {}

concurrency:
  group: ci-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    name: lints and tests
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # As the default too, since the tests clear the environment.
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default && rustup default "$RUSTUP_TOOLCHAIN"
      - name: Allow user namespaces, so that every sandbox tier is tested
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - name: Open the HTML report in the runner's own Chromium
        run: ci/test --run-ignored only 'browser::'

  shipmoor:
    name: claim-check
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal && rustup default "$RUSTUP_TOOLCHAIN"
      - run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo fetch --locked
      - id: shipmoor
        uses: ./ # zizmor: ignore[self-repository] the pull request's own build is the one to try
        with:
          # .shipmoor.yaml runs the unit tests alone, so a change that only end-to-end tests prove stays open.
          fail-on: blocked
      - if: ${{ !cancelled() && steps.shipmoor.outputs.reports }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: shipmoor
          path: ${{ steps.shipmoor.outputs.reports }}
          overwrite: true
