#!/bin/sh
# Installs what is missing, and says so: scripts/setup.sh [run|test|test-all|cross|lint]
set -eu
# shellcheck source=scripts/tools.sh
. "$(dirname "$0")/tools.sh"
goal=${1:-run}
system=$(uname -s)

say() {
    echo "setup: $*" >&2
}

die() {
    say "$@"
    exit 3
}

apt_install() {
    have dpkg-query || {
        say "no apt here; make sure that you have the equivalents of: $*"
        return 0
    }
    missing=
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    say "installing with apt:$missing"
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
}

brew_install() {
    have brew || die "Homebrew is missing; get it from https://brew.sh and run this again"
    prefix=$(brew --prefix)
    for formula; do
        [ ! -d "$prefix/opt/$formula" ] || continue
        say "installing with Homebrew: $formula"
        brew install "$formula" >&2
    done
}

# NAME FILE PACKAGE... FILE shows that the install is there. Fails with no conda client, or no such package.
conda_install() {
    folder=$tools/$1
    [ ! -e "$folder/$2" ] || return 0
    shift 2
    for client in micromamba mamba conda; do
        have "$client" || continue
        say "installing from conda-forge into $folder: $*"
        rm -rf "$folder"
        "$client" create -q -y -p "$folder" --override-channels -c conda-forge "$@" >/dev/null && return 0
        rm -rf "$folder"
    done
    return 1
}

official_llama() {
    case $system-$(uname -m) in
    Darwin-*) return 0 ;; # the harness fetches and checks the pinned release itself
    Linux-x86_64) asset=ubuntu-x64 ;;
    *) asset=ubuntu-arm64 ;;
    esac
    apt_install libgomp1
    url=https://github.com/ggml-org/llama.cpp/releases/download/b10167/llama-b10167-bin-$asset.tar.gz
    say "downloading $url"
    rm -rf "$tools/llama"
    mkdir -p "$tools/llama/bin"
    if ! curl -fL --progress-bar "$url" | tar -xzf - -C "$tools/llama/bin" --strip-components 1; then
        rm -rf "$tools/llama"
        die "could not get llama.cpp; put a llama-bench on PATH, or install micromamba, and run this again"
    fi
}

find_llama() {
    if [ -x "$tools/llama/bin/llama-bench" ] || { [ "$goal" = run ] && have llama-bench; }; then
        return 0
    elif have brew; then
        have llama-bench || brew_install llama.cpp
    else
        conda_install llama bin/llama-bench 'llama.cpp=9222=cpu*' || have llama-bench || official_llama
    fi
}

# Takes requirements. A file for each remembers that it is there, so that pip is not asked again.
pip_install() {
    [ -x "$python" ] || python3 -m venv "$tools/python"
    for requirement; do
        [ ! -f "$tools/python/has $requirement" ] || continue
        say "installing with pip into $tools/python: $requirement"
        "$python" -m pip install -q --disable-pip-version-check "$requirement" >&2 || return 1
        : >"$tools/python/has $requirement"
    done
}

get_zig() {
    conda_install zig bin/zig zig=0.15.2 || have zig || pip_install ziglang==0.15.2
}

cross_tools() {
    get_zig
    conda_install ld64 bin/clang-21 clang=21 ld64_osx-arm64 cctools_impl_osx-arm64 sigtool ||
        say "could not get ld64; the cross-built shim will have no arm64e slice"
}

test_tools() {
    find_llama
    if [ "$system" = Darwin ]; then
        brew_install cmocka
    else
        apt_install libcmocka-dev python3 python3-venv openssh-server libnss-wrapper zsh fish git procps openssl perl \
            time libarchive-tools mandoc rsync
        # sshd wants this folder when root starts it.
        [ "$(id -u)" != 0 ] || mkdir -p /run/sshd
        get_zig
    fi
    pip_install pytest pytest-xdist
}

further_test_tools() {
    if [ "$system" != Darwin ]; then
        apt_install llvm fonts-dejavu-core
        # Ubuntu has Chromium only as a snap, and GitHub's runners come with their own.
        have chromium || apt_install chromium
        # Debian's own lavapipe is far slower at compiling llama.cpp's shaders.
        for tool in 'llama-b7423 bin/llama-bench llama.cpp=7423=cpu*' 'llama-b5649 bin/llama-bench llama.cpp=5649=cpu*' \
            'actionlint bin/actionlint actionlint' 'bash bin/bash bash=4.4' 'ollama bin/ollama ollama=0.24.0=cpu*' \
            'whisper-cli bin/whisper-cli whisper.cpp=1.8.3' 'lavapipe lib/libvulkan_lvp.so mesa-lavapipe=26.2'; do
            set -f
            # shellcheck disable=SC2086 # three words
            conda_install $tool || say "could not get ${tool%% *}; the tests that need it will be skipped"
        done
        cross_tools
        apt_install clang cmake ninja-build
        sh "$(dirname "$0")/../tests/standins/build-llama.sh" b12651 ||
            say "could not build llama.cpp b12651; the tests that need it will be skipped"
        pip_install 'mlx[cpu]==0.32.0' mlx-lm==0.31.3 || say "could not get MLX; the tests that need it will be skipped"
    fi
    pip_install gguf safetensors ml_dtypes huggingface_hub openai ollama
    "$python" "$(dirname "$0")/../tests/trained.py" "$tools" ||
        say "could not get the trained models; the tests that need them will be skipped"
}

mkdir -p "$tools"
if [ "$system" = Darwin ]; then
    xcode-select -p >/dev/null 2>&1 || die "the Command Line Tools are missing; run: xcode-select --install"
    brew_install pkgconf cjson libsodium
else
    apt_install gcc gobjc make pkg-config libc6-dev libcjson-dev libsodium-dev zlib1g-dev libssl-dev \
        ca-certificates curl openssh-client
fi

case $goal in
run) [ "${PLAN:-rehearsal}" != rehearsal ] || find_llama ;;
test) test_tools ;;
test-all)
    test_tools
    further_test_tools
    ;;
cross)
    [ "$system" = Darwin ] || apt_install python3 python3-venv
    cross_tools
    ;;
lint)
    if [ "$system" = Darwin ]; then
        brew_install "llvm@$clang_linters"
    else
        apt_install clang "clang-format-$clang_linters" "clang-tidy-$clang_linters" libclang-rt-dev libcmocka-dev python3 python3-venv
        # Xcode's compiler and Homebrew's cmocka are far newer than Debian's.
        conda_install newest bin/clang-23 clang=23 cmocka=2 || say "could not get clang 23 and cmocka 2"
    fi
    conda_install shellcheck bin/shellcheck "shellcheck=$shellcheck_version" ||
        if [ "$system" = Darwin ]; then brew_install shellcheck; else apt_install shellcheck; fi
    pip_install ruff==0.14.0 mypy==1.18.2
    ;;
*) die "usage: scripts/setup.sh [run|test|test-all|cross|lint]" ;;
esac
