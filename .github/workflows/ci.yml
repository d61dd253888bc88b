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
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
  macos:
    runs-on: macos-26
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
      - if: ${{ !cancelled() }}
        run: make test WERROR=-Werror
      - if: ${{ !cancelled() }}
        run: make run
      # The runner is itself a guest, with a paravirtual GPU.
      - if: ${{ !cancelled() }}
        run: make first-mac GUEST=local
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: first-mac
          path: first-mac.txt
