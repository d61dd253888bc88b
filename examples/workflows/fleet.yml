# A nightly on several self-hosted Macs, gathered into one check. Each Mac has metalproof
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
      # Packed, because artifacts drop dot files.
      - name: Pack the history
        if: ${{ !cancelled() }}
        env:
          MAC: ${{ matrix.mac }}
        run: |
          mkdir -p "$RUNNER_TEMP/results"
          tar -czf "$RUNNER_TEMP/results/$MAC.tar.gz" -C "$HOME/metalproof-history" .
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: history-${{ matrix.mac }}
          path: ${{ runner.temp }}/results
  fleet:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, macOS]
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: history-*
          merge-multiple: true
          path: ${{ runner.temp }}/packed
      # A Mac that sent nothing gets an empty folder, which fails the check.
      - name: Check every Mac
        env:
          MACS: m1-ultra m4-max
        run: |
          mkdir "$RUNNER_TEMP/fleet" && cd "$RUNNER_TEMP/fleet"
          for mac in $MACS; do
            mkdir "$mac"
            [ ! -f "../packed/$mac.tar.gz" ] || tar -xzf "../packed/$mac.tar.gz" -C "$mac"
          done
          metalproof history ./*/ --format html >../index.html
          metalproof history ./*/ --format md --check --max-age 2 >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: fleet
          path: ${{ runner.temp }}/index.html
