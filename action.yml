name: Shipmoor
description: Check that a pull request does what it says, or comment on it with the result. See docs/ci.md.

inputs:
  run:
    description: >-
      `check`, in a job that has checked the pull request out; `comment`, in a workflow_run job that has
      checked nothing out; or `build`, on the default branch, to fill the cache that those two read.
    default: check
  fail-on:
    description: The mildest verdict that fails the check, as for `shipmoor claim-check --fail-on`.
    default: ""
  agent:
    description: The agent for the judge and the review. A fork's pull request gets neither.
    default: ""
  require-judge:
    description: If `true`, and there is an agent that can judge, the check is inconclusive when it does not answer.
    default: "false"
  sign-key:
    description: The text of an OpenSSH Ed25519 private key, to sign the attestation with.
    default: ""
  shard:
    description: For `check`, run only this slice, such as `2/4`, and leave its evidence in `reports`.
    default: ""
  evidence:
    description: For `check`, the folder that every shard's evidence was downloaded to.
    default: ""
  wheel:
    description: The URL or path of a release's wheel, to use in place of building Shipmoor.
    default: ""
  wheel-sha256:
    description: The wheel's SHA-256. Required with `wheel`.
    default: ""
  reports:
    description: For `comment`, the folder that the check's artifact was downloaded to.
    default: ""
  token:
    description: For `comment`, a token that can write to pull requests.
    default: ""
  author:
    description: For `comment`, the login that the token posts as.
    default: github-actions[bot]

outputs:
  reports:
    description: The folder with the check's reports, for uploading as an artifact.
    value: ${{ steps.prepare.outputs.reports }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        RUN: ${{ inputs.run }}
        WHEEL: ${{ inputs.wheel }}
        WHEEL_SHA256: ${{ inputs.wheel-sha256 }}
      run: '"$GITHUB_ACTION_PATH/ci/github/prepare"'

    - id: cache
      if: steps.prepare.outputs.build == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/shipmoor-install
        key: ${{ steps.prepare.outputs.cache-key }}

    - if: steps.prepare.outputs.build == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/github/install"'

    # Saved now, since a job that ends in a failing verdict saves nothing afterwards.
    - if: steps.prepare.outputs.save == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/shipmoor-install
        key: ${{ steps.prepare.outputs.cache-key }}

    # A step of its own, so that no process above the tests has the key in its environment.
    - if: inputs.run == 'check'
      shell: bash
      env:
        SIGN_KEY: ${{ inputs.sign-key }}
      run: |
        umask 077
        printf '%s' "$SIGN_KEY" >"$RUNNER_TEMP/shipmoor-sign-key"

    - if: inputs.run == 'check'
      shell: bash
      env:
        AGENT: ${{ inputs.agent }}
        EVIDENCE: ${{ inputs.evidence }}
        FAIL_ON: ${{ inputs.fail-on }}
        REQUIRE_JUDGE: ${{ inputs.require-judge }}
        REPORTS: ${{ steps.prepare.outputs.reports }}
        SHARD: ${{ inputs.shard }}
      run: '"$GITHUB_ACTION_PATH/ci/github/check"'

    - if: inputs.run == 'comment'
      shell: bash
      env:
        AUTHOR: ${{ inputs.author }}
        GH_TOKEN: ${{ inputs.token }}
        HEAD_BRANCH: ${{ github.event.workflow_run.head_branch }}
        HEAD_REPOSITORY: ${{ github.event.workflow_run.head_repository.full_name }}
        HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        REPORTS: ${{ inputs.reports }}
      run: '"$GITHUB_ACTION_PATH/ci/github/comment"'
