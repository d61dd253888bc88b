# A nightly on several self-hosted Macs, gathered into one index. Each Mac has metalproof
# installed, a Tart VM named "bench" that accepts the runner's ssh key, and a label of its own.
name: metalproof fleet
on:
  schedule:
    - cron: '0 3 * * *'
  workflow_dispatch:
permissions:
  contents: read
jobs:
  measure:
    strategy:
      fail-fast: false
      matrix:
        mac: [m1-ultra, m4-max]
    runs-on: [self-hosted, macOS, '${{ matrix.mac }}']
    concurrency: metalproof-${{ matrix.mac }}
    timeout-minutes: 180
    steps:
      # exec, so that a cancelled job's signal reaches the harness.
      - name: Measure
        run: >
          exec metalproof run gemma --guest tart:bench --history "$HOME/metalproof-history" --keep 60
          --junit "$RUNNER_TEMP/results/junit.xml" --summary "$GITHUB_STEP_SUMMARY"
      # junit.xml is only there if tonight's run was sealed. Packed, because artifacts drop dot files.
      - name: Pack tonight's bundle
        if: ${{ !cancelled() }}
        env:
          MAC: ${{ matrix.mac }}
        run: |
          test -f "$RUNNER_TEMP/results/junit.xml"
          for sums in "$HOME"/metalproof-history/2*/SHA256SUMS; do newest=${sums%/*}; done
          metalproof pack "$newest" --out "$RUNNER_TEMP/results/$MAC.tar.gz"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: bundle-${{ matrix.mac }}
          path: ${{ runner.temp }}/results
  index:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, macOS]
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: bundle-*
          merge-multiple: true
          path: ${{ runner.temp }}/fleet
      - run: |
          metalproof index "$RUNNER_TEMP/fleet"
          cat "$RUNNER_TEMP/fleet/README.md" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: index
          path: ${{ runner.temp }}/fleet
