#!/bin/sh
# The GitHub Action: scripts/action.sh FOLDER native|published
# Builds the shim and the probe in FOLDER, proves that the device is raised, and prints NAME=VALUE lines.
set -eu
[ $# = 2 ] || { echo "usage: scripts/action.sh FOLDER native|published" >&2 && exit 2; }
mkdir -p "$1"
out=$(cd "$1" && pwd) profile=$2

die() {
    echo "metalproof: $*" >&2
    exit 3
}

answer() {
    printf '%s\n' "$1" | sed -n "s/^$2=//p"
}

# M1 is Apple7, M2 Apple8, M3 and M4 Apple9, M5 Apple10 and M6 Apple11, as in harness/machine/chip.c.
native_family() {
    chip=$(sysctl -n machdep.cpu.brand_string 2>/dev/null) || chip=unknown
    case "$chip " in
    'Apple M1 '*) echo 1007 ;;
    'Apple M2 '*) echo 1008 ;;
    'Apple M3 '* | 'Apple M4 '*) echo 1009 ;;
    'Apple M5 '*) echo 1010 ;;
    'Apple M6 '*) echo 1011 ;;
    *) echo "metalproof: note: the chip ($chip) gets the newest family known, Apple11" >&2 && echo 1011 ;;
    esac
}

case $profile in
native) family=$(native_family) memory=0 ;;
published) family=1009 memory=65536 ;;
*) die "the profile is native or published, not $profile" ;;
esac

# Built in a copy, since make can't take a folder with a space in its name.
mkdir -p "$out/harness/base"
source=$(dirname "$0")/..
cp -pR "$source/Makefile" "$source/shim" "$out"
cp "$source/harness/base/version.h" "$out/harness/base"
MAKEFLAGS='' make -s -C "$out" BUILD=build LIBRARY_CFLAGS=-I. shim >&2 || die "the shim did not build"
probe=$out/build/metalproof-probe library=$out/build/metalproof-shim.dylib injection=DYLD_INSERT_LIBRARIES
[ -f "$library" ] || library=$out/build/metalproof-shim.so injection=LD_PRELOAD

stock=$("$probe" "$family") || die "this runner has no Metal device"
device=$(answer "$stock" device)
case $device in
Apple*Paravirtual*) ;;
Apple* | AMD* | Intel*)
    echo "metalproof: $device is a real GPU, so nothing is changed" >&2
    printf '%s\n' raised=false library= family= threadgroup-memory= log=
    exit
    ;;
esac

probe_with_shim() {
    export "$injection=$library" LUME_METAL_APPLE_FAMILY_MAX="$family" LUME_METAL_MAX_THREADGROUP_MEMORY="$memory"
    exec "$probe" "$family"
}
raised=$(probe_with_shim) || die "the probe failed under the shim"
if [ "$(answer "$raised" supports_family)" != true ] || [ "$(answer "$raised" max_threadgroup_memory)" -lt "$memory" ]; then
    die "the shim did not raise $device"
fi
echo "metalproof: $device is raised to Apple$((family - 1000))" >&2
printf '%s\n' raised=true "library=$library" "family=$family" "threadgroup-memory=$memory" "log=$out/shim.log"
