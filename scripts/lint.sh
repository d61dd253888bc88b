#!/bin/sh
# Linters and type checks. Takes the folder of objects, then the compiler's flags; `make lint` passes them.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
objects=$1
shift
PATH=$tools/shellcheck/bin:/usr/lib/llvm-$clang_linters/bin:/opt/homebrew/opt/llvm@$clang_linters/bin:$PATH
for linter in "clang-format $clang_linters." "clang-tidy $clang_linters." "shellcheck $shellcheck_version"; do
    "${linter% *}" --version | grep -q "version:* ${linter#* }" ||
        { echo "lint: ${linter% *} is not version ${linter#* }; scripts/setup.sh lint installs it, with a conda client" >&2 && exit 1; }
done

echo "lint: layers"
# Each folder may include only itself and those after it.
allowed='cli commands serve exec submit history verify report render collect prepare compare judge redact bundle engine machine remote store plan base'
while [ -n "$allowed" ]; do
    layer=${allowed%% *}
    if grep -n '^#include "' harness/"$layer"/*.[ch] | grep -Ev "#include \"($(echo "$allowed" | tr ' ' '|'))/"; then
        echo "these includes point the wrong way" >&2
        exit 1
    fi
    [ "$layer" != "$allowed" ] || break
    allowed=${allowed#* }
done
# These files only name models, builds and other people's results.
if grep -niE 'llama|mlx' harness/judge/* harness/compare/* harness/history/* harness/report/* harness/render/* |
    grep -v -e judge/identity.c -e report/repeat.c -e 'judge/reasons.def.*llama.cpp'; then
    echo "the judge and the reports must not know an engine" >&2
    exit 1
fi

# A file that offers anything has a header of its name, unless it is a row of a table.
for source in harness/*/*.c; do
    case $source in
    harness/commands/* | */check_*.c | harness/render/*) ;;
    *) [ -f "${source%c}h" ] || grep -qE '^const (Engine|Os|VmManager) ' "$source" || { echo "$source has no header" >&2 && exit 1; } ;;
    esac
done

echo "lint: no files call each other in a ring"
# A table and its rows are left out: the table only takes their addresses, which are data.
if nm -A "$objects"/*/*.o | awk '
    { sub(/:.*/, "", $1); sub(/.*obj\//, "", $1) }
    $(NF - 1) == "T" { home[$NF] = $1 }
    $(NF - 1) == "U" { needs[$1, $NF] = 1 }
    END {
        for (need in needs) {
            split(need, part, SUBSEP)
            if (part[2] in home) print part[1], home[part[2]]
        }
    }' | tsort 2>&1 >/dev/null | grep .; then
    exit 1
fi

echo "lint: clang-format"
find harness shim tests -name '*.[ch]' -print0 | xargs -0 clang-format --dry-run -Werror

echo "lint: shellcheck"
find .ci examples scripts harness tests -type f \( -name '*.sh' -o -path .ci/run \) -print0 | xargs -0 shellcheck -x

if grep -nE '\$\(($|[^)]*case )' harness/*/*.sh scripts/*.sh | grep -v '^scripts/lint.sh'; then
    echo "macOS's sh can't parse a case inside \$( ); keep substitutions to one line and call a function" >&2
    exit 1
fi

echo "lint: ruff and mypy"
"$python" -m ruff check -q .
"$python" -m ruff format -q --check .
"$python" -m mypy --no-error-summary

if [ -x "$tools/newest/bin/clang-23" ]; then
    echo "lint: clang 23 and cmocka 2"
    # Only cmocka's headers: the rest of that folder is for conda's own C library.
    mkdir -p "$objects/newest" && cp "$tools/newest/include"/cmocka*.h "$objects/newest"
    newest="--no-default-config --sysroot=/ -fsyntax-only $(MAKEFLAGS='' make -s warnings WERROR=-Werror)"
    # gcc lends the Objective-C runtime's headers. Its stdatomic.h is not for clang, so the harness goes without.
    # shellcheck disable=SC2086 # a list of words
    find harness -name '*.c' -print0 | xargs -0 -P 2 -n 50 "$tools/newest/bin/clang-23" $newest "$@"
    # shellcheck disable=SC2086 # a list of words
    find tests shim -name '*.c' ! -name metal-backend.c -print0 | xargs -0 "$tools/newest/bin/clang-23" $newest -I"$objects/newest" \
        -idirafter "$(gcc -print-file-name=include)" "$@"
else
    echo "lint: SKIPPED clang 23 and cmocka 2, which need a conda client on Linux"
    [ -z "${METALPROOF_TEST_NO_SKIPS:-}" ]
fi

echo "lint: clang-tidy"
# The analyser's default budget for a function would take a third of CI's time.
set -- "$@" -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=30000
find harness tests -name '*.c' ! -name metal-backend.c -print0 | xargs -0 -P 2 -I FILE clang-tidy --quiet FILE -- "$@"
clang-tidy --quiet shim/*.c -- "$@" -idirafter "$(gcc -print-file-name=include)"
ggml=$tools/llama-b12651
if [ -f "$ggml/supports-op.inc" ]; then
    clang-tidy --quiet --checks=-misc-unused-parameters tests/standins/metal-backend.c -- "$@" \
        -isystem "$ggml" -isystem "$ggml/ggml/include" -isystem "$ggml/ggml/src"
else
    echo "lint: SKIPPED the stand-in for Metal, which needs the llama.cpp that make test-all builds"
    [ -z "${METALPROOF_TEST_NO_SKIPS:-}" ]
fi
