#!/bin/sh
# Does the shim help a drafter and a projector? Cua measured Muse with neither.
# examples/muse-helpers.sh GUEST DRAFTER.gguf PROJECTOR.gguf PICTURE
# In the table, compare the speed-up of tg128 with and without the drafter, and read `accepted` and `image`.
set -eu
guest=${1:?a guest, such as lume:VM} drafter=${2:?a drafter} projector=${3:?a projector} picture=${4:?a picture}

measure() {
    out=$1
    shift
    metalproof run muse --serve llama-server --guest "$guest" --quick --out "runs/muse-$out" "$@"
}

measure alone
measure drafter -- -md "$drafter" --spec-type draft-simple
measure projector --image "$picture" -- --mmproj "$projector"
metalproof compare runs/muse-alone runs/muse-drafter runs/muse-projector
