#!/bin/sh
# Prints each cost beside its peer: scripts/bench.sh BUILD [GROUP...]. docs/performance.md has the method.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
METALPROOF_TEST_BUILD=$(cd "$1" && pwd)
shift
export METALPROOF_TEST_BUILD METALPROOF_TEST_TOOLS="$tools" PYTHONDONTWRITEBYTECODE=1
exec "$python" tests/bench.py "$@"
