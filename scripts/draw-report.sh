#!/bin/sh
# Draws docs/report.png from Cua's TinyLlama files: scripts/draw-report.sh FOLDER
# FOLDER is 2026-08-09-m1-ultra in Cua's evidence. It needs Chromium, and a build.
set -eu
cua=$(cd "${1:?the folder with the files that Cua published}" && pwd)
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
build/metalproof import --stock "$cua/tiny-stock-minimal.json" --unlocked "$cua/tiny-safe-shim-10x-final.json" \
    --host "$cua/tiny-host-minimal.json" --out "$work/bundle" >/dev/null
chromium --headless --no-sandbox --hide-scrollbars --user-data-dir="$work/browser" --window-size=1000,840 \
    --screenshot=docs/report.png "$work/bundle/report.html" 2>/dev/null
