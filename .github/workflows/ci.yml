name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: make test WERROR=-Werror
      - run: make run
      - name: Save what a real Mac prints
        if: always()
        run: build/metalproof doctor tinyllama --guest local --save doctor.txt || true
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: doctor
          path: doctor.txt
