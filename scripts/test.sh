#!/bin/sh
# Runs every test against one build: scripts/test.sh BUILD [PYTEST-ARGUMENT...]
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
use_build "$1"
shift
# The stand-in Mac is given the real Mach-O shim to audit.
[ "$(uname -s)" = Darwin ] || sh scripts/cross.sh "$METALPROOF_TEST_BUILD/macos"
exec "$python" -m pytest -q -n 4 --dist worksteal "$@"
