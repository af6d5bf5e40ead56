name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: golang:1.26-bookworm
      options: --privileged # the Slurm test makes namespaces of its own
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The container's root does not own the checkout.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
