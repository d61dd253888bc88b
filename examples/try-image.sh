#!/bin/sh
# Tries a new guest image beside the one in use. Exits 0 only if it is certified and no slower.
# Usage: try-image.sh CURRENT NEW, where each is an image or a stopped VM of Tart's.
set -eu
current=${1:?the image in use} new=${2:?the image to try}
vm=try-$$ out=runs/images-$(date +%Y-%m-%d-%H%M%S)
export METALPROOF_SSH_PASSWORD="${METALPROOF_SSH_PASSWORD:-admin}"
trap '{ tart stop "$vm" || true; tart delete "$vm" || true; } 2>/dev/null' EXIT
trap 'exit 143' INT TERM

# Both images get the same size, so that only the image differs.
clone() {
    tart clone "$1" "$vm" || exit 3
    tart set "$vm" --cpu 4 --memory 8192
}

clone "$current"
metalproof run tinyllama --guest "tart:$vm" --strict --out "$out/current"
tart delete "$vm"

clone "$new"
metalproof run tinyllama --guest "tart:$vm" --strict --out "$out/new"
metalproof run kernels --guest "tart:$vm" --strict --out "$out/kernels"
metalproof compare "$out/new" --against "$out/current"
echo "$new is ready to roll out"
