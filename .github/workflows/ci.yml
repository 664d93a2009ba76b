name: Checks

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: 0

jobs:
  everything:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    # The scripts install their toolchains from Debian, as root, and many tests need namespaces.
    container:
      image: rust:1.95.0-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get -qq update && apt-get -qq install -y python3-venv
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  # As users have it: no root, and AppArmor forbids namespaces.
  ubuntu:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup default 1.95.0
      - run: cargo build --locked
      - name: Commands are partly confined out of the box
        run: target/debug/pinfold doctor --json | jq -e '., .level == "partial" and .supervisor'
      # Without namespaces a server is on the user's loopback already, so there is nothing to publish.
      - name: Sockets, renames and processes
        run: "cargo test --locked --workspace --test tools -- --include-ignored machines:: --skip machines::servers"
        env:
          PINFOLD_TEST_THIS_MACHINE: 1
      - name: Our AppArmor profile has them fully confined
        run: |
          target/debug/pinfold doctor --apparmor-profile | sudo tee /etc/apparmor.d/pinfold | sudo apparmor_parser -r
          target/debug/pinfold doctor --json | jq -e '., .level == "full"'

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup default 1.95.0 && rustup component add clippy
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo build --locked
      - run: target/debug/pinfold doctor
      - name: The Seatbelt profile
        run: cargo test --locked -p pinfold-process --lib seatbelt
      - name: The crates whose tests need neither Linux nor a guest toolchain
        run: cargo test --locked --no-fail-fast -p pinfold-base -p pinfold-ai -p pinfold-agent -p pinfold-policy
