#!/bin/sh
# Builds the shim, the probe and the harness as arm64 Mach-O with zig: scripts/cross.sh OUT
# The libraries that a Mac would supply are linked as stubs that list what we import.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
out=$1
mkdir -p "$out/stubs/cjson"

zig_cc() {
    set -- cc -target aarch64-macos.13.0 -std=c11 -D_DARWIN_C_SOURCE -ffp-contract=off -O2 -s -Wall -Wextra -Werror "$@"
    if [ -x "$tools/zig/bin/zig" ]; then
        "$tools/zig/bin/zig" "$@"
    elif have zig; then
        zig "$@"
    else
        "$python" -m ziglang "$@"
    fi
}

# NAME INSTALL-NAME SYMBOL...
stub() {
    file=$out/stubs/$1.tbd path=$2
    shift 2
    printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [ arm64-macos ]' "install-name: '$path'" 'exports:' \
        '  - targets: [ arm64-macos ]' "    symbols: [ $(printf '_%s, ' "$@" | sed 's/, $//') ]" ... >"$file"
}

stub objc /usr/lib/libobjc.A.dylib objc_getClass objc_msgSend object_getClass sel_registerName class_getName \
    class_addMethod class_getInstanceMethod method_getName method_getTypeEncoding method_getImplementation \
    method_setImplementation
stub Metal /System/Library/Frameworks/Metal.framework/Versions/A/Metal MTLCreateSystemDefaultDevice
stub CoreGraphics /System/Library/Frameworks/CoreGraphics.framework/Versions/A/CoreGraphics CGMainDisplayID
stub z /usr/lib/libz.1.dylib gzopen gzread gzclose gzerror gzdirect deflate deflateInit2_ deflateSetHeader deflateEnd
stub sodium /opt/homebrew/opt/libsodium/lib/libsodium.dylib sodium_init sodium_bin2hex crypto_hash_sha256 randombytes_buf
headers=$(pkg-config --variable=includedir libcjson)
# shellcheck disable=SC2046 # a list of words
stub cjson /opt/homebrew/opt/cjson/lib/libcjson.1.dylib \
    $(sed -n 's/^CJSON_PUBLIC([^)]*) *\(cJSON_[A-Za-z]*\)(.*/\1/p' "$headers/cjson/cJSON.h")

# Only these two libraries' headers: the rest of that folder is this system's.
cp "$headers/cjson/cJSON.h" "$out/stubs/cjson/"
headers=$(pkg-config --variable=includedir libsodium)
cp -R "$headers/sodium.h" "$headers/sodium" "$out/stubs/"

set -- "$out/stubs/objc.tbd" "$out/stubs/Metal.tbd" "$out/stubs/CoreGraphics.tbd"
zig_cc -shared -fvisibility=hidden shim/shim.c "$@" -Wl,-install_name,@rpath/metalproof-shim.dylib -o "$out/metalproof-shim.dylib"
zig_cc shim/probe.c "$@" -o "$out/metalproof-probe"
zig_cc -Iharness -isystem "$out/stubs" harness/main.c harness/*/*.c "$(dirname "$out")/obj/embedded.c" \
    "$out/stubs/z.tbd" "$out/stubs/sodium.tbd" "$out/stubs/cjson.tbd" -o "$out/metalproof"
echo "built for arm64 macOS in $out"
