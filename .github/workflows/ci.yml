name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    # For Debian's Chromium and PostgreSQL, which .ci/run installs. The init process reaps the tests' orphans.
    container:
      image: debian:bookworm
      options: --init
    timeout-minutes: 30
    steps:
      - run: apt-get update -qq && apt-get install -qq -y ca-certificates git procps
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The API check builds its baseline.
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - run: git config --global safe.directory "$PWD" && .ci/run
