#!/bin/sh
# Runs every test against one build: scripts/test.sh BUILD [PYTEST-ARGUMENT...]
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
METALPROOF_TEST_BUILD=$(cd "$1" && pwd)
shift
# The stand-in Mac is given the real Mach-O shim to audit.
[ "$(uname -s)" = Darwin ] || sh scripts/cross.sh "$METALPROOF_TEST_BUILD/macos"
export METALPROOF_TEST_BUILD METALPROOF_TEST_TOOLS="$tools" PYTHONDONTWRITEBYTECODE=1
exec "$python" -m pytest -q -n 4 --dist worksteal "$@"
