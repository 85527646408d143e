name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: .ci/run
        env:
          # WHO's files may not be passed on, so the tests that read them are skipped here.
          MORTAUDIT_TEST_DATA: ""
          MORTAUDIT_NO_SKIPS: ""

  # Without Chromium and WHO's files, so the tests that need those are skipped.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: python run test -n 2 --dist loadfile
