#!/bin/sh
# Runs the tests against one build: scripts/test.sh BUILD [PYTEST-ARGUMENT...]
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
use_build "$1"
shift
if [ -n "${SIP:-}" ]; then
    export METALPROOF_TEST_SIP=1
elif [ "$(uname -s)" != Darwin ]; then
    # The stand-in Mac is given the real Mach-O shim to audit.
    sh scripts/cross.sh "$METALPROOF_TEST_BUILD/macos" "${CROSS_ONLY:-}"
fi
# Much of a test's time is spent waiting, so there are more workers than cores.
exec "$python" -m pytest -q -n 5 --dist worksteal "$@"
