#!/bin/sh
# One CI job: clones a VM, runs a test program in it under the shim, and deletes the VM.
# Usage: tart-job.sh IMAGE PROGRAM [ARGUMENT...], where PROGRAM starts in the current folder, which is shared.
set -eu
image=${1:?an image, or a stopped VM}
shift
vm=job-$$
export METALPROOF_SSH_PASSWORD="${METALPROOF_SSH_PASSWORD:-admin}"

tart clone "$image" "$vm" || exit 3
trap 'tart stop "$vm" || true; tart delete "$vm" || true' EXIT
trap 'exit 143' INT TERM
tart run "$vm" --no-graphics --dir="work:$PWD" &
tart ip "$vm" --wait 120 >/dev/null || exit 3

metalproof exec --guest "tart:$vm" --require --quiet --profile native \
    --cwd "/Volumes/My Shared Files/work" -- "$@"
