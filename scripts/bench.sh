#!/bin/sh
# Prints each cost beside its peer: scripts/bench.sh BUILD [GROUP...]. docs/internals/performance.md has the method.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
use_build "$1"
shift
# The stand-in Mac is given the real Mach-O shim to audit.
sh scripts/cross.sh "$METALPROOF_TEST_BUILD/macos" shim
exec "$python" tests/bench.py "$@"
