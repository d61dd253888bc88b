#!/bin/sh
# One CI job: clones a VM, runs a test program in it under the shim, and deletes the VM.
# Usage: tart-job.sh IMAGE PROGRAM [ARGUMENT...], where PROGRAM is a path below the current folder.
set -eu
image=${1:?an image, or a stopped VM} program=${2:?a test program}
shift 2
vm=job-$$
export METALPROOF_SSH_PASSWORD="${METALPROOF_SSH_PASSWORD:-admin}"

tart clone "$image" "$vm"
trap 'tart stop "$vm" || true; tart delete "$vm"' EXIT
trap 'exit 143' INT TERM
tart run "$vm" --no-graphics --dir="work:$PWD" &
tart ip "$vm" --wait 120 >/dev/null

metalproof exec --guest "tart:$vm" --require --quiet --profile native -- \
    "/Volumes/My Shared Files/work/$program" "$@"
