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
      # The judge comes from the base branch. This file comes from the pull request, so a reviewer
      # must still see that a submission changes nothing outside evidence/.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.base_ref }}
      - uses: actions/checkout@v5
        with:
          path: submitted
          sparse-checkout: evidence
      - run: PLAN=none sh scripts/setup.sh run
      - run: make verify-evidence EVIDENCE=submitted/evidence
