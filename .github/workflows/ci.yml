# Formatting, lints, licences, and the tests against the CRDs that `make upstream` downloads.
name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: |
            .upstream
            ~/.cargo/registry
            target
          key: ci-${{ hashFiles('Cargo.lock', 'scripts/fetch_tools.py', 'scripts/upstream.txt') }}
      # Ubuntu confines named and Kea to their own folders, and the tests give them files in a temporary one.
      - name: Keep AppArmor from confining the servers that the tests install
        run: |
          sudo mkdir -p /etc/apparmor.d/disable
          sudo ln -s /etc/apparmor.d/usr.sbin.{named,kea-dhcp4} /etc/apparmor.d/disable/
      - run: .ci/run
