# A tag such as v0.2.0 builds the packages for both processors, and attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: release-${{ github.ref }}

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    name: build on ${{ matrix.runner }}
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal && rustup default "$RUSTUP_TOOLCHAIN"
      - run: ci/release "$RUNNER_TEMP/dist"
      - name: Install each package, and run a check with it
        working-directory: ${{ runner.temp }}
        run: | # zizmor: ignore[adhoc-packages] they were built in the step above
          python3 -m venv wheel
          wheel/bin/pip install --no-index dist/*.whl
          npm install --global --prefix npm --offline ./dist/shipmoor-linux-*.tgz
          for shipmoor in wheel/bin/shipmoor npm/bin/shipmoor; do
            test "$("$shipmoor" --version)" = "shipmoor ${GITHUB_REF_NAME#v}"
            "$shipmoor" demo
          done
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.runner }}
          path: ${{ runner.temp }}/dist

  draft:
    name: draft the release
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: artifacts
      - env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          # Both builds make the same npm launcher, so one copy replaces the other.
          mkdir dist
          for folder in artifacts/*; do cp "$folder"/* dist; done
          (cd dist && sha256sum --check ./*.sha256)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." dist/*
