# Builds Shipmoor on the default branch, whose cache is the only one that every pull request can read.
name: Shipmoor build

on:
  push:
    paths: [.github/workflows/shipmoor*.yml]
  # GitHub drops a cache that nothing has read for a week.
  schedule:
    - cron: "17 4 * * 1,4"
  workflow_dispatch:

permissions: {}

concurrency:
  group: shipmoor-build-${{ github.ref }}

jobs:
  build:
    name: build
    if: github.event_name != 'push' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions: {}
    steps:
      # Put in the same repository and commit as in shipmoor.yml.
      - uses: OWNER/shipmoor@0000000000000000000000000000000000000000
        with:
          run: build
