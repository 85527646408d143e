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
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/run
        env:
          # WHO's files may not be passed on, so the tests that read them are skipped here.
          MORTAUDIT_TEST_DATA: ""
          MORTAUDIT_NO_SKIPS: ""
