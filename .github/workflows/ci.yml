name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
  # Each runner is itself a guest, with a paravirtual GPU. Every step runs even if an earlier one failed.
  macos:
    strategy:
      fail-fast: false
      matrix:
        image: [macos-15, macos-26]
    runs-on: ${{ matrix.image }}
    timeout-minutes: 200
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - id: shim
        uses: ./
      - name: Use the action's outputs
        if: steps.shim.outputs.raised == 'true'
        env:
          LIBRARY: ${{ steps.shim.outputs.library }}
          LUME_METAL_APPLE_FAMILY_MAX: ${{ steps.shim.outputs.family }}
          LUME_METAL_MAX_THREADGROUP_MEMORY: ${{ steps.shim.outputs.threadgroup-memory }}
        run: |
          DYLD_INSERT_LIBRARIES=$LIBRARY "${LIBRARY%/*}/metalproof-probe" "$LUME_METAL_APPLE_FAMILY_MAX" |
            grep supports_family=true
      - name: Let ssh reach this runner from itself
        if: ${{ !cancelled() }}
        timeout-minutes: 2
        run: |
          mkdir -p first-mac ~/.ssh
          ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/loopback
          cat ~/.ssh/loopback.pub >>~/.ssh/authorized_keys
          printf 'Host localhost\n  IdentityFile ~/.ssh/loopback\n  StrictHostKeyChecking accept-new\n' >>~/.ssh/config
          nc -z localhost 22 || sudo launchctl load -w /System/Library/LaunchDaemons/ssh.plist
      # The steps' own limits add up to less than the job's, so that the upload always has its turn.
      - name: Try each assumption
        if: ${{ !cancelled() }}
        timeout-minutes: 150
        run: make first-mac GUEST=local LOOPBACK=localhost 2>&1 | tee first-mac/make.log
      - if: ${{ !cancelled() }}
        timeout-minutes: 25
        run: make test WERROR=-Werror BUILD=build/strict 2>&1 | tee first-mac/test.log
      - if: ${{ !cancelled() }}
        timeout-minutes: 10
        run: make run 2>&1 | tee first-mac/rehearsal.log
      - name: Gather crash reports
        if: ${{ always() }}
        run: |
          mkdir -p first-mac
          [ ! -d ~/Library/Logs/DiagnosticReports ] || cp -R ~/Library/Logs/DiagnosticReports first-mac/
      - uses: actions/upload-artifact@v6
        if: ${{ always() }}
        with:
          name: first-mac-${{ matrix.image }}
          include-hidden-files: true
          path: |
            first-mac.txt
            first-mac
            runs
            !**/private.key
