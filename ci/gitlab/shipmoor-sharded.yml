# shipmoor.yml for a suite that is too long for one machine. Copy these jobs into .gitlab-ci.yml in its place.
.shipmoor:
  stage: test
  # Use an image that has your toolchain too, and install your dependencies in before_script.
  image: rust:1.95
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # Put in the repository that you get Shipmoor from, and a full commit id of it.
    SHIPMOOR_GIT_URL: https://example.invalid/OWNER/shipmoor
    SHIPMOOR_REVISION: "0000000000000000000000000000000000000000"
  before_script:
    # From the checkout, cargo would obey the merge request's own settings. An image with shipmoor skips the build.
    - command -v shipmoor || (cd / && cargo install --locked --git "$SHIPMOOR_GIT_URL" --rev "$SHIPMOOR_REVISION" shipmoor)

shipmoor-shard:
  extends: .shipmoor
  parallel: 4
  script:
    - shipmoor claim-check --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --evidence-out "shipmoor-evidence/$CI_NODE_INDEX.json"
  artifacts:
    paths: [shipmoor-evidence]
    expire_in: 1 day

shipmoor:
  extends: .shipmoor
  needs: [shipmoor-shard]
  script:
    - shipmoor claim-check --floor-only --markdown-summary shipmoor-summary.md --vsa-out shipmoor-attestation.json --evidence shipmoor-evidence/*.json
  artifacts:
    when: always
    expose_as: Shipmoor
    paths: [shipmoor-summary.md, shipmoor-attestation.json]
