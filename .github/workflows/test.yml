name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.command }}
    runs-on: ubuntu-latest
    container:
      image: gcc:16
      # The sanitizers turn off address randomisation, which the default profile forbids.
      options: --init --security-opt seccomp=unconfined
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run
          - make demo packages
          - make matrix VERSIONS=15
          - make matrix VERSIONS=16
          - make matrix VERSIONS=17
          - make matrix VERSIONS=18
    steps:
      - run: apt-get update && apt-get install --yes bzip2 ca-certificates curl git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: ${{ matrix.command }}
