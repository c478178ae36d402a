# shipmoor.yml for a suite that is too long for one machine. Use it in place of that file.
# It runs the pull request's code, so it can write nothing.
name: Shipmoor

on:
  pull_request:
    # `edited`, because the title and the description are the intent.
    types: [opened, edited, reopened, synchronize]
  merge_group:

permissions: {}

concurrency:
  group: shipmoor-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  shard:
    name: shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false

      # Install your toolchain and dependencies here. Tests have no network.

      - id: shipmoor
        # Put in the repository that you get Shipmoor from, and a full commit id of it.
        uses: OWNER/shipmoor@0000000000000000000000000000000000000000
        with:
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}

      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: shipmoor-evidence-${{ matrix.shard }}
          path: ${{ steps.shipmoor.outputs.reports }}
          overwrite: true

  check:
    name: claim-check
    needs: shard
    # GitHub counts a skipped job as passed, so this one runs, and fails, when a shard is lost.
    if: ${{ always() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false

      # Install the same here, since a failure is run again, and your agent if you use one.

      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: shipmoor-evidence-*
          merge-multiple: true
          path: ${{ runner.temp }}/evidence

      - id: shipmoor
        uses: OWNER/shipmoor@0000000000000000000000000000000000000000
        with:
          evidence: ${{ runner.temp }}/evidence
          # A queue's entries have no description, and each was judged as a pull request.
          fail-on: ${{ github.event_name == 'merge_group' && 'blocked' || '' }}
          agent: ${{ vars.SHIPMOOR_AGENT }}
          # With its key, a judge that does not answer fails the check. Name your agent's secret here and below.
          require-judge: ${{ secrets.ANTHROPIC_API_KEY != '' }}
          # GitHub gives a fork's job no secrets. These conditions hold even where that has been turned off.
          sign-key: ${{ github.event.pull_request.head.repo.full_name == github.repository && secrets.SHIPMOOR_SIGN_KEY || '' }}
        env:
          ANTHROPIC_API_KEY: ${{ github.event.pull_request.head.repo.full_name == github.repository && secrets.ANTHROPIC_API_KEY || '' }}

      - if: ${{ !cancelled() && steps.shipmoor.outputs.reports }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: shipmoor
          path: ${{ steps.shipmoor.outputs.reports }}
          overwrite: true

  # For repositories with code scanning: set the variable SHIPMOOR_SARIF to `true`.
  sarif:
    name: code scanning
    needs: check
    if: ${{ !cancelled() && vars.SHIPMOOR_SARIF == 'true' && github.event_name == 'pull_request' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read # to name this run, in a private repository
      contents: read
      security-events: write # to upload the findings
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: shipmoor
          path: ${{ runner.temp }}/reports
      - uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
        with:
          sarif_file: ${{ runner.temp }}/reports/scan.sarif
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
