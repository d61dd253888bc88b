#!/bin/sh
# Tries each assumption about macOS: scripts/first-mac.sh METALPROOF [PLAN [OPTION...]], with $GUEST if there is one.
# Leaves first-mac.txt in the working folder, and exits 1 if any failed.
set -u
metalproof=$1 plan=${2:-tinyllama}
shift $(($# > 1 ? 2 : 1))
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
failures=0

say() {
    printf '%-10s %s\n' "$1" "$2" | tee -a "$work/list"
}

# ASSUMPTION COMMAND...
try() {
    assumption=$1
    shift
    if "$@" >/dev/null 2>&1; then
        say held "$assumption"
    else
        say failed "$assumption"
        failures=$((failures + 1))
    fi
}

# REASON-TO-SKIP ASSUMPTION COMMAND...
try_unless() {
    reason=$1
    shift
    if [ -n "$reason" ]; then say 'not tried' "$1 ($reason)"; else try "$@"; fi
}

# FILE PATTERN, across lines.
has() {
    tr -s ' \n' '  ' <"$work/$1" | grep -Eq -- "$2"
}

passes() {
    for check; do has out/results.json "\"id\": \"$check\", \"status\": \"pass\"" || return; done
}

is_fine() {
    has doctor.json "\{[^{]*\"subject\": \"$1\"" && ! tr -s ' \n' '  ' <"$work/doctor.json" | tr '{' '\n' |
        grep "\"subject\": \"$1\"" | grep -qv '"status": "ok"'
}

# Runs the counter's plan with the run's options, but for those that name the other plan's model.
without_model_options() {
    skip=
    for word; do
        shift
        if [ -n "$skip" ]; then skip=; elif [ "$word" = --model ]; then skip=1; else set -- "$@" "$word"; fi
    done
    "$metalproof" run "$work/counted.json" "$@" --out "$work/counted"
}

# ARM: whether the host counted 5 ms or more of GPU time for that arm's untimed run.
was_counted() {
    awk '/^trial gpu seconds: / && $4 >= 0.005 { found = 1 } END { exit !found }' "$work/counted/raw/warm-up-$1.readings"
}

no_mac='' no_guest='' no_host=''
[ "$(uname -s)" = Darwin ] || no_mac='this is no Mac'
[ -n "${GUEST:-}" ] || no_guest='no GUEST was named'
[ "${GUEST:-}" != local ] || no_host='this is the guest'
[ -n "$no_guest" ] || set -- "$@" --guest "$GUEST"
no_guest=${no_mac:-$no_guest} no_host=${no_mac:-$no_host}

try "the system's SHA-256 agrees with a pinned hash" "$metalproof" models verify rehearsal
# The run goes first, since it fetches what doctor would find missing.
if [ -z "$no_guest" ]; then
    echo "Running $plan briefly; this takes a few minutes, and may download its model" >&2
    "$metalproof" run "$plan" "$@" --quick --out "$work/out" >/dev/null
fi
# As a command, llama-bench gets an untimed run during which the host's counter is read often.
if [ -z "${no_guest:-$no_host}" ] && [ -f "$work/out/manifest.json" ]; then
    cat >"$work/counted.json" <<'PLAN'
{"name": "counted", "engine": "command", "model": "rehearsal", "build": "b10359", "rounds": 1, "arms": ["unlocked", "host"],
 "command": ["{llama}/llama-bench", "-m", "{model}", "-p", "512", "-n", "128", "-r", "20"],
 "figures": [{"name": "time", "unit": "s", "better": "lower", "from": "wall"}]}
PLAN
    without_model_options "$@" >/dev/null
fi
"$metalproof" doctor "$plan" "$@" --json --save "$work/doctor.txt" >"$work/doctor.json" 2>/dev/null

try_unless "$no_mac" 'sw_vers and sysctl describe the machine' has doctor.txt 'ProductVersion:.*hw.memsize: [0-9]'
try_unless "$no_mac" 'vm_stat has the swap counters' has doctor.txt 'Swapouts: [0-9]'
try_unless "$no_mac" "the audit accepts the library that was built here" is_fine shim
try_unless "$no_host" "ioreg has the GPU's load" has doctor.txt '"Device Utilization %"=[0-9]'
try_unless "$no_host" 'notifyutil gives the thermal pressure' has doctor.txt 'thermalpressurelevel [0-4]'
try_unless "$no_guest" 'the guest is reached, and the pinned build and model run there' has out/results.json '"processes": 3'
try_unless "$no_guest" 'Metal works in the guest, and on its own GPU in the host' passes gpu
try_unless "${no_guest:-$no_host}" 'the host counts the GPU time of its own process' was_counted host
try_unless "${no_guest:-$no_host}" "and that of a guest's process" was_counted unlocked
try_unless "$no_guest" 'dyld loads the shim, and its hook is reached' passes shim
try_unless "$no_guest" 'the device claims what was asked, and no more' passes capabilities
try_unless "$no_guest" 'the arms run the same files and work' passes pins same-work
try_unless "$no_guest" "the unlocked guest's output is sound" passes correct
try_unless "${no_guest:-$no_host}" 'and is identical to the host' has out/results.json '"output": "identical"'
try_unless "$no_guest" 'an idle Mac is within the limits on memory' passes memory
try_unless "${no_guest:-$no_host}" 'and within those on load and heat' passes quiet
say 'not tried' 'what needs a person: see docs/internals/first-mac.md'

# The harness has redacted the readings and the report.
for part in list out/README.md doctor.txt; do
    [ ! -f "$work/$part" ] || { cat "$work/$part" && echo; }
done >first-mac.txt
echo "Wrote first-mac.txt. Please read it, and attach it to your report." >&2
[ "$failures" = 0 ]
