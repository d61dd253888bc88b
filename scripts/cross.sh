#!/bin/sh
# Builds the harness, the probe and the universal shim as Mach-O: scripts/cross.sh OUT [shim]
# With `shim`, the harness is left out.
# The libraries that a Mac would supply are linked as stubs that list what we import.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
out=$1 only=${2:-}
mkdir -p "$out/stubs/cjson"
flags="$(MAKEFLAGS='' make -s warnings WERROR=-Werror) -O2"

run_zig() {
    if [ -x "$tools/zig/bin/zig" ]; then
        "$tools/zig/bin/zig" "$@"
    elif have zig; then
        zig "$@"
    else
        "$python" -m ziglang "$@"
    fi
}

zig_cc() {
    # shellcheck disable=SC2086 # a list of words
    run_zig cc -target aarch64-macos.13.0 -s $flags "$@"
}

# Only Apple's own linker makes a real arm64e slice. zig lends its macOS headers and libSystem.
universal_shim() {
    apple=$tools/ld64/bin
    libc=$(run_zig env | sed -n 's/.*lib_dir[" =:]*\([^"]*\)".*/\1/p')/libc
    for arch in arm64 arm64e x86_64; do
        # shellcheck disable=SC2086 # a list of words
        "$apple/clang-21" --no-default-config -target $arch-apple-macos13 $flags -fvisibility=hidden -nostdlibinc \
            -isystem "$libc/include/any-macos-any" -c shim/shim.c -o "$out/stubs/$arch.o"
        "$apple/arm64-apple-darwin20.0.0-ld" -arch $arch -platform_version macos 13.0 13.0 -dylib -adhoc_codesign -x -Z \
            -install_name @rpath/metalproof-shim.dylib "$out/stubs/$arch.o" "$@" "$libc/darwin/libSystem.tbd" \
            -o "$out/stubs/shim.$arch"
    done
    "$apple/llvm-lipo" -create "$out"/stubs/shim.* -output "$out/metalproof-shim.dylib"
}

# NAME INSTALL-NAME SYMBOL...
stub() {
    file=$out/stubs/$1.tbd path=$2
    shift 2
    printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [ arm64-macos, arm64e-macos, x86_64-macos ]' "install-name: '$path'" 'exports:' \
        '  - targets: [ arm64-macos, arm64e-macos, x86_64-macos ]' "    symbols: [ $(printf '_%s, ' "$@" | sed 's/, $//') ]" ... >"$file"
}

stub objc /usr/lib/libobjc.A.dylib objc_getClass objc_msgSend object_getClass sel_registerName class_getName \
    class_addMethod class_getInstanceMethod method_getName method_getTypeEncoding method_getImplementation \
    method_setImplementation
stub Metal /System/Library/Frameworks/Metal.framework/Versions/A/Metal MTLCreateSystemDefaultDevice
stub CoreGraphics /System/Library/Frameworks/CoreGraphics.framework/Versions/A/CoreGraphics CGMainDisplayID
stub z /usr/lib/libz.1.dylib gzopen gzread gzclose gzerror gzdirect deflate deflateInit2_ deflateSetHeader deflateEnd
stub iconv /usr/lib/libiconv.2.dylib iconv iconv_open iconv_close
stub sodium /opt/homebrew/opt/libsodium/lib/libsodium.dylib sodium_init sodium_bin2hex crypto_hash_sha256 randombytes_buf \
    sodium_base642bin sodium_base64_encoded_len sodium_bin2base64
headers=$(pkg-config --variable=includedir libcjson)
# shellcheck disable=SC2046 # a list of words
stub cjson /opt/homebrew/opt/cjson/lib/libcjson.1.dylib \
    $(sed -n 's/^CJSON_PUBLIC([^)]*) *\(cJSON_[A-Za-z]*\)(.*/\1/p' "$headers/cjson/cJSON.h")

# Only these two libraries' headers: the rest of that folder is this system's.
cp "$headers/cjson/cJSON.h" "$out/stubs/cjson/"
headers=$(pkg-config --variable=includedir libsodium)
cp -R "$headers/sodium.h" "$headers/sodium" "$out/stubs/"

set -- "$out/stubs/objc.tbd" "$out/stubs/Metal.tbd" "$out/stubs/CoreGraphics.tbd"
if [ -x "$tools/ld64/bin/clang-21" ]; then
    universal_shim "$@"
else
    echo "warning: without conda-forge's ld64, the shim has only its arm64 slice" >&2
    zig_cc -shared -fvisibility=hidden shim/shim.c "$@" -Wl,-install_name,@rpath/metalproof-shim.dylib \
        -o "$out/metalproof-shim.dylib"
fi
zig_cc shim/probe.c "$@" -o "$out/metalproof-probe"
# shellcheck disable=SC2046 # a list of words
[ "$only" = shim ] || zig_cc -Iharness -isystem "$out/stubs" $(find harness -name '*.c') "$(dirname "$out")/obj/embedded.c" \
    "$out/stubs/z.tbd" "$out/stubs/iconv.tbd" "$out/stubs/sodium.tbd" "$out/stubs/cjson.tbd" -o "$out/metalproof"
echo "built for macOS in $out"
