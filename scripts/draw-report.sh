#!/bin/sh
# Draws docs/report.png: the report of a whole run on the stand-in Mac, at the speeds that Cua published.
# Run `make test-all` first, which installs Chromium and builds what the stand-in needs.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
use_build build
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$python" tests/transcripts.py --report "$work/bundle"
chromium --headless --no-sandbox --hide-scrollbars --user-data-dir="$work/browser" --window-size=1000,960 \
    --screenshot=docs/report.png "$work/bundle/report.html" 2>/dev/null
