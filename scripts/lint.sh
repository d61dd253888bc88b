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
# Prints the includes under a folder that lead anywhere but to that folder and to the others that are named.
includes_beyond() {
    grep -rn '^#include "' "harness/$1" | grep -Ev "#include \"($(echo "$*" | tr ' ' '|'))/"
}
refuse() {
    echo "$1" >&2
    exit 1
}
# Each of these may include only itself and those after it. None knows an engine or a way to check output.
core='cli commands exec submit history verify report render collect prepare compare judge redact bundle engine machine remote store plan base'
allowed=$core
for layer in $core; do
    # shellcheck disable=SC2086 # a list of words
    ! includes_beyond $allowed | grep -v '^harness/commands/serve.c' || refuse "these includes point the wrong way"
    allowed=${allowed#"$layer" }
done
# A folder of engines/ or outputs/ rests on the core from collect/ down, and on what this prints.
rests_on() {
    case $1 in
    engines/kernels) echo engines/llama outputs/kernels ;;
    engines/*) echo engines/llama ;;
    outputs/results) echo outputs/logprobs ;;
    outputs/kernels) echo outputs/logits ;;
    outputs/context) echo engines/server outputs/kernels outputs/logprobs ;;
    serve) echo engines/server verify ;;
    esac
}
for folder in harness/engines/*/ harness/outputs/*/ harness/serve/; do
    folder=${folder#harness/}
    # shellcheck disable=SC2046,SC2086 # lists of words
    ! includes_beyond "${folder%/}" $(rests_on "${folder%/}") collect ${core#* collect } || refuse "$folder must not rest on these"
done
! grep -nE '^#include "(prepare|collect|remote|.*/io)/' harness/engines/*/*.[ch] harness/outputs/*/*.[ch] ||
    refuse "only the files in io/ may touch a machine"
# upgrade.c says what past releases did, under their names.
! grep -rnE 'engine_(llama|mlx|command|server|kernels)|equal\([a-z>.-]*(engine->name|runner)' harness --include='*.[ch]' |
    grep -Ev '^harness/(engines|outputs/context|bundle/upgrade)' || refuse "the core must not ask which engine it has"
# These files only name models, builds and other people's results.
! grep -niE 'llama|mlx' harness/judge/* harness/compare/* harness/history/* harness/report/* harness/render/* |
    grep -v -e judge/identity.c -e report/repeat.c -e 'judge/reasons.def.*llama.cpp' ||
    refuse "the judge and the reports must not know an engine"

# A file that offers anything has a header of its name, unless it is a row of a table or a set of hooks.
find harness/*/ -name '*.c' | while read -r source; do
    case $source in
    harness/commands/* | */check_*.c | harness/render/*) ;;
    *) [ -f "${source%c}h" ] || grep -qE '^const (Engine|EngineIo|BuildKind|OutputCheck|OutputIo|Os|VmManager) ' "$source" ||
        refuse "$source has no header" ;;
    esac
done

echo "lint: no files call each other in a ring"
# A table and its rows are left out: the table only takes their addresses, which are data.
if find "$objects" -name '*.o' -exec nm -A {} + | awk '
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

if grep -nE '\$\(($|[^)]*case )' -r --include='*.sh' harness scripts | grep -v '^scripts/lint.sh'; then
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
