name: Release archives

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        # The oldest runners, since the binary needs the glibc that it was built on, or a later one.
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          # The API is compared with an earlier release.
          fetch-depth: 0
          persist-credentials: false
      - run: rustup default 1.95.0
      - run: scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: pinfold-${{ runner.arch }}
          path: target/dist/*
