schema_version: 1
tests:
  suites:
    # The end-to-end tests start sandboxes of their own, so `.ci/run` runs those.
    - runner: cargo
      command: cargo test --workspace --lib
