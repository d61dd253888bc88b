# A nightly inside a hosted macOS runner, for a fork of this repository. The runner is itself the
# guest, so there is no host arm and the best verdict is "partial".
name: metalproof hosted
on:
  schedule:
    - cron: '0 3 * * *'
  workflow_dispatch:
permissions:
  contents: read
jobs:
  measure:
    runs-on: macos-26
    timeout-minutes: 120
    env:
      METALPROOF_CACHE: ${{ github.workspace }}/cache
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache/restore@v5
        with:
          path: history
          key: history-${{ github.run_id }}
          restore-keys: history-
      - run: PLAN=tinyllama sh scripts/setup.sh run && make
      # exec, so that a cancelled job's signal reaches the harness.
      - name: Measure
        run: >
          exec build/metalproof run tinyllama --guest local --samples 3 --history history --keep 30
          --junit junit.xml --summary "$GITHUB_STEP_SUMMARY"
      # Saved after a failure too: the history must remember a regression.
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: history
          key: history-${{ github.run_id }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: history
          include-hidden-files: true
          path: |
            history
            !history/*.partial
            !history/private.key
            junit.xml
