# Checks each merge request. Copy this job into .gitlab-ci.yml.
shipmoor:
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
  script:
    # From the checkout, cargo would obey the merge request's own settings. An image with shipmoor skips the build.
    - command -v shipmoor || (cd / && cargo install --locked --git "$SHIPMOOR_GIT_URL" --rev "$SHIPMOOR_REVISION" shipmoor)
    - shipmoor claim-check --floor-only --markdown-summary shipmoor-summary.md --html shipmoor-report.html --vsa-out shipmoor-attestation.json
  artifacts:
    when: always
    expose_as: Shipmoor
    paths: [shipmoor-summary.md, shipmoor-report.html, shipmoor-attestation.json]
