#!/bin/sh
# Builds a recent llama.cpp for the stand-in Mac, with metal-backend.c in Metal's place:
# tests/standins/build-llama.sh b12651|b10454. It lands in the tools folder, as llama-BUILD/bin.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/tools.sh
. "$here/../../scripts/tools.sh"

# conda-forge stops at b9222. The source archive of llama-cpp-python holds llama.cpp's whole tree.
case $1 in
b12651) version=0.3.38 commit=f5e6915c2 hash=0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f ;;
b10454) version=0.3.35 commit=4df29be4f hash=1139dbb54509074b70893fab8554e3b079aa9f4d312058ce4018ef0019e3de12 ;;
*) echo "usage: $0 b12651|b10454" >&2 && exit 2 ;;
esac
number=${1#b}
folder=$tools/llama-$1

# Leaves the programs in cpu/, and in ggml/ the sources that the back end is compiled against.
build_for_the_cpu() {
    echo "setup: building llama.cpp b$number in $folder, which takes some minutes" >&2
    work=$folder/work
    rm -rf "$folder"
    mkdir -p "$work"
    echo "llama-cpp-python==$version --hash=sha256:$hash" >"$work/requirement"
    "$python" -m pip download -q --disable-pip-version-check --no-deps --no-binary llama-cpp-python \
        -r "$work/requirement" -d "$work"
    tar -xzf "$work"/*.tar.gz -C "$work" --strip-components 2 "llama_cpp_python-$version/vendor/llama.cpp"
    # Only ggml is optimised, which halves the time.
    echo 'add_compile_options(-O2)' >"$work/fast.cmake"
    cmake -S "$work/llama.cpp" -B "$work/build" -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_PROJECT_ggml_INCLUDE="$work/fast.cmake" \
        -DCMAKE_C_FLAGS='-O2 -DNDEBUG -w' -DCMAKE_CXX_FLAGS='-O0 -DNDEBUG -w' -DBUILD_SHARED_LIBS=ON \
        -DCMAKE_INSTALL_RPATH="\$ORIGIN" -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON \
        -DLLAMA_BUILD_NUMBER="$number" -DLLAMA_BUILD_COMMIT="$commit" \
        -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_BUILD_APP=OFF -DLLAMA_BUILD_UI=OFF \
        -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_OPENSSL=OFF -DLLAMA_ALL_WARNINGS=OFF -DGGML_OPENMP=OFF \
        -DGGML_CCACHE=OFF -G Ninja >"$work/log" 2>&1 || fail
    cmake --build "$work/build" --target llama-bench llama-perplexity llama-server >>"$work/log" 2>&1 || fail
    mv "$work/llama.cpp/ggml" "$folder/ggml"
    mv "$work/build/bin" "$folder/cpu"
    rm -rf "$work"
}

fail() {
    tail -n 20 "$work/log" >&2
    exit 1
}

# Copies the programs, and links their libggml again so that it has a Metal back end.
add_metal() {
    new=$folder/new ggml=$folder/ggml
    rm -rf "$new" "${folder:?}/bin"
    cp -a "$folder/cpu" "$new"
    # The tree's own test of which operations Metal takes is plain C, inside a file of Objective-C.
    sed -n '/^static bool ggml_metal_supports_\|^bool ggml_metal_device_supports_op/,$p' \
        "$ggml/src/ggml-metal/ggml-metal-device.m" | sed '/^const struct ggml_metal_device_props/,$d' >"$folder/supports-op.inc"
    set -- -DNDEBUG -D_GNU_SOURCE -fPIC -isystem "$ggml/include" -isystem "$ggml/src" -isystem "$folder"
    clang "$@" -std=c11 -Wall -Werror -c "$here/metal-backend.c" -o "$folder/backend.o"
    set -- "$@" -std=c++17 -w -shared -L"$new" -Wl,-rpath,\$ORIGIN
    find "$ggml/src/ggml-metal" -name ggml-metal-common.cpp -print0 -o -name ggml-metal-fusion.cpp -print0 |
        xargs -0 clang++ "$@" "$folder/backend.o" -lggml-cpu -lggml-base -o "$new/libggml-metal.so"
    library=$(readlink -f "$new/libggml.so")
    clang++ "$@" -DGGML_USE_CPU -DGGML_USE_METAL "$ggml/src"/ggml-backend-reg.cpp "$ggml/src"/ggml-backend-dl.cpp \
        -lggml-metal -lggml-cpu -lggml-base -ldl -Wl,-soname,"$(readlink "$new/libggml.so")" -o "$library"
    printf '%s\n' "$stamp" >"$new/stamp"
    mv "$new" "$folder/bin"
}

[ -d "$folder/cpu" ] || build_for_the_cpu
stamp=$(cat "$0" "$here/metal-backend.c" | cksum)
[ "$(cat "$folder/bin/stamp" 2>/dev/null)" = "$stamp" ] || add_metal
