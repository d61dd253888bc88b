# shellcheck shell=sh disable=SC2034
# Where set-up puts the tools that no system package provides. Sourced by the other scripts.
case $(uname -s) in
Darwin)
    cache=${METALPROOF_CACHE:-$HOME/Library/Caches/metalproof}
    PATH=$PATH:/opt/homebrew/bin:/opt/homebrew/opt/llvm/bin
    ;;
*) cache=${METALPROOF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/metalproof} ;;
esac
tools=$cache/tools
python=$tools/python/bin/python

# Each version of a linter formats and warns differently. Debian 12 and Ubuntu 24.04 both have these.
clang_linters=14 shellcheck_version=0.9.0

have() {
    command -v "$1" >/dev/null 2>&1
}

# Tells tests/support.py which build to use.
use_build() {
    METALPROOF_TEST_BUILD=$(cd "$1" && pwd)
    export METALPROOF_TEST_BUILD METALPROOF_TEST_TOOLS="$tools" PYTHONDONTWRITEBYTECODE=1
}
