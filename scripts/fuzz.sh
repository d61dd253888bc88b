#!/bin/sh
# Runs each fuzz target: scripts/fuzz.sh BUILD [SECONDS [TARGET...]]. With 0 seconds, only its seeds.
# The corpus, and any input that fails, are kept in BUILD/fuzz.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
build=$1 out=$1/fuzz seconds=${2:-120}
shift $(($# > 1 ? 2 : 1))
[ $# -gt 0 ] || set -- plan lock manifest fields trial results sums cua archive macho output pattern logs machine target text logits

make -s -j2 CC=clang BUILD="$out" "$out/fuzzer" \
    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all' >/dev/null
rm -rf "$out/bundle"
mkdir -p "$out/bundle"
tar -xzf tests/fixtures/format-2/rehearsal.tar.gz -C "$out/bundle" --strip-components 1
bundle=$out/bundle

# Writes a target's own seeds into $2, and sets $outside to the samples that it reads in place.
seed() {
    outside=
    case $1 in
    plan) cp plans/*.json examples/*.json "$2" ;;
    lock) cp models.lock "$2" ;;
    manifest)
        cp "$bundle/manifest.json" "$2"
        sed 's/"rehearsal": true/"rehearsal": false/' "$bundle/manifest.json" >"$2/real"
        sed 's/"imported": false/"imported": true/' "$2/real" >"$2/imported"
        ;;
    fields) head -c 64 "$bundle/SHA256SUMS" >"$2/choices" ;;
    trial) cp "$bundle"/raw/round01-unlocked.* "$2" ;;
    results) cp "$bundle/results.json" "$2" ;;
    sums) cp "$bundle/SHA256SUMS" "$2" ;;
    cua) printf 'runtime,metric,unlocked_guest,unlocked_range,unlocked_samples\nllama.cpp,pp4,3.0,2-4,2;4\n' >"$2/csv" ;;
    archive)
        for form in ustar pax; do tar --format=$form -cf "$2/$form" -C "$out" bundle/results.csv bundle/.gitattributes; done
        tar -czf "$2/gzip" -C "$bundle" ./results.csv
        ;;
    macho) find "$build" -name metalproof-shim.dylib -exec cp {} "$2" \; ;;
    output)
        cp "$bundle/raw/round01-stock.stdout" "$2"
        echo '{"first_token_seconds": 1, "single": {"timings": {"prompt_n": 8}}, "together": [{}], "together_seconds": [1]}' >"$2/server"
        outside=../shared/cases/imports
        ;;
    logits) printf '_logits_\4\0\0\0\2\0\0\0\1\0\0\0' >"$2/small" && head -c 28 /dev/zero >>"$2/small" ;;
    pattern) printf 'time = +([0-9.]+) (ms|s)\ntime = 1.5 ms\n' >"$2/pattern" ;;
    logs) cp "$bundle"/raw/probe-* "$bundle"/raw/logits-unlocked-* "$2" && outside=../shared/samples ;;
    machine)
        cp "$bundle/raw/round01-host.readings" "$2"
        printf -- '-- self\n7\n-- ps\n 7 1 0:02.50 /bin/sh\n 8 7 1:50,00 a b\n-- sysctl\nhw.ncpu: 8\n-- ioreg\n-- gpu clients\n+-o "IOUserClientCreator" = "pid 8, a"\n' >"$2/sections"
        outside=../shared/samples/macos
        ;;
    target) printf 'ssh://ann@[::1]:22' >"$2/url" && outside=../shared/samples/macos ;;
    text) printf '\377\376a\000\r\000' >"$2/utf-16" && outside=../shared/samples ;;
    esac
    [ -d "$outside" ] || outside=
}

failed=0
for target; do
    corpus=$out/corpus/$target
    mkdir -p "$corpus"
    seed "$target" "$corpus"
    limit=-max_total_time=$seconds
    [ "$seconds" != 0 ] || limit=-runs=0
    if ! FUZZ_TARGET=$target "$out/fuzzer" "$limit" -timeout=10 -max_len=40000 -artifact_prefix="$out/$target-" \
        "$corpus" ${outside:+"$outside"} 2>"$out/$target.log"; then
        tail -n 40 "$out/$target.log" >&2
        failed=1
    fi
    echo "fuzz: $target: $(tail -n 1 "$out/$target.log")"
done
exit $failed
