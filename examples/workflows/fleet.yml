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
      # Packed, because artifacts drop dot files. An unfinished run is not redacted, and private.key
      # would let anyone test guesses at a secret, so both are left out.
      - name: Pack the history
        if: ${{ !cancelled() }}
        env:
          MAC: ${{ matrix.mac }}
        run: |
          mkdir -p "$RUNNER_TEMP/results"
          tar -czf "$RUNNER_TEMP/results/$MAC.tar.gz" --exclude '*.partial' --exclude private.key -C "$HOME/metalproof-history" .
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
          metalproof history ./*/ --format html >index.html
          metalproof history ./*/ --format md --check --max-age 2 >>"$GITHUB_STEP_SUMMARY"
      # index.html links to each Mac's trend.html and to each night's report, so they go together.
      - uses: actions/upload-artifact@v6
        id: pages
        if: ${{ !cancelled() }}
        with:
          name: fleet
          path: |
            ${{ runner.temp }}/fleet/index.html
            ${{ runner.temp }}/fleet/*/trend.html
            ${{ runner.temp }}/fleet/*/*/report.html
            ${{ runner.temp }}/fleet/*/*.failed.json
      - name: Link to the pages
        if: ${{ !cancelled() }}
        env:
          PAGES: ${{ steps.pages.outputs.artifact-url }}
        run: |
          printf '\n[The charts of every Mac](%s): download them, and open index.html.\n' "$PAGES" >>"$GITHUB_STEP_SUMMARY"
