#!/bin/sh
# Builds the harness without one engine at a time, and rehearses each build. This proves that the core reaches an
# engine only through its hooks. Takes a build folder whose objects can be reused.
set -eu
cd "$(dirname "$0")/.."
built=$1
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

# ENGINE [FOLDER-OR-FILE...]: the rest is what rests on that engine.
rehearse_without() (
    engine=$1
    shift
    rm -rf "$copy/tree" && mkdir -p "$copy/tree/build"
    cp -pR Makefile harness models.lock plans scripts shim "$copy/tree"
    cp -pR "$built/obj" "$copy/tree/build"
    cd "$copy/tree/harness"
    for part in "engines/$engine" "$@"; do
        rm -r "$part"
        table=${part%%/*}/table.c
        [ ! -f "$table" ] || { sed "s/ROW(${part#*/})//" "$table" >edited && mv edited "$table"; }
    done
    [ -d serve ] || { sed '/^    {.name = "serve"/,/command_serve}/d' cli/tables.c >edited && mv edited cli/tables.c; }
    cd ..
    make -s -j2 all >/dev/null
    build/metalproof run rehearsal --quick --out rehearsed >/dev/null 2>log || { cat log >&2 && exit 1; }
    printf '{"name": "gone", "engine": "%s"}\n' "$engine" >gone.json
    build/metalproof run gone.json --rehearsal 2>&1 | grep -q 'must be one of'
    echo "without $engine: the rehearsal passes"
)

rehearse_without command
rehearse_without mlx
rehearse_without server outputs/context serve commands/serve.c cli/serve_model.c
