name: Evidence
on:
  pull_request:
    paths: ['evidence/**']
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      # The judge comes from the base branch, so that a submission can't bring its own.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
      - uses: actions/checkout@v4
        with:
          path: submitted
          sparse-checkout: evidence
      - run: PLAN=none sh scripts/setup.sh run
      - run: make verify-evidence EVIDENCE=submitted/evidence
