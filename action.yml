name: metalproof shim
description: Builds the Metal capability shim, and proves that it raises this runner's virtual GPU.
branding:
  icon: cpu
  color: blue
inputs:
  profile:
    description: native claims the chip's own Apple family; published claims Apple9 and 64 KiB
    default: native
  kernels:
    description: true also builds the harness and checks every quantisation's kernel against this runner's CPU
    default: 'false'
outputs:
  raised:
    description: true, or false on a real GPU, which needs no shim
    value: ${{ steps.shim.outputs.raised }}
  library:
    description: The value for DYLD_INSERT_LIBRARIES; empty on a real GPU
    value: ${{ steps.shim.outputs.library }}
  family:
    description: The value for LUME_METAL_APPLE_FAMILY_MAX
    value: ${{ steps.shim.outputs.family }}
  threadgroup-memory:
    description: The value for LUME_METAL_MAX_THREADGROUP_MEMORY
    value: ${{ steps.shim.outputs.threadgroup-memory }}
  log:
    description: A file for METALPROOF_SHIM_LOG, which keeps the shim's lines out of a test's output
    value: ${{ steps.shim.outputs.log }}
runs:
  using: composite
  steps:
    - id: shim
      shell: sh
      env:
        PROFILE: ${{ inputs.profile }}
      run: sh "$GITHUB_ACTION_PATH/scripts/action.sh" "$RUNNER_TEMP/metalproof" "$PROFILE" >>"$GITHUB_OUTPUT"
    - if: inputs.kernels == 'true' && steps.shim.outputs.raised == 'true'
      shell: sh
      env:
        PROFILE: ${{ inputs.profile }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        make run PLAN=kernels GUEST=local BUILD="$RUNNER_TEMP/metalproof-build" \
          ARGS='--profile "$$PROFILE" --out "$$RUNNER_TEMP/kernels" --summary "$$GITHUB_STEP_SUMMARY"'
