#!/bin/sh
# Tries each assumption about macOS: scripts/first-mac.sh METALPROOF [PLAN [OPTION...]]
#   $GUEST      the guest, if there is one
#   $LOOPBACK   with GUEST=local, a name by which ssh reaches this same machine, such as localhost
# Every step runs even if an earlier one failed. Each leaves its bundle and its log in a new folder under first-mac/.
# first-mac.txt has the outcome, redacted, and is current after each step. Exits 1 if any assumption failed.
set -u
metalproof=$1 plan=tinyllama
shift
case ${1:--} in -*) ;; *) plan=$1 && shift ;; esac
out=first-mac/$(date +%Y-%m-%d-%H%M%S)-$$ summary=${GITHUB_STEP_SUMMARY:-/dev/null}
mkdir -p "$out" || exit
failures=0 no_evidence=77

# OUTCOME ASSUMPTION
say() {
    printf '%-10s %s\n' "$1" "$2" | tee -a "$out/assumptions.txt"
    printf '| %s | %s |\n' "$2" "$1" >>"$summary"
    # The harness has redacted all of these, except in a run that is unfinished.
    for part in "$out/assumptions.txt" "$out"/*/*.failed.json "$out"/*/*/README.md \
        "$out"/benchmark/*/raw/round01-unlocked.stderr "$out/doctor.txt"; do
        case $part in *.partial/*) continue ;; esac
        [ ! -f "$part" ] || { echo "======== ${part#"$out"/}" && cat "$part" && echo; }
    done >first-mac.txt
}

# REASON-TO-SKIP ASSUMPTION COMMAND...
try_unless() {
    reason=$1 assumption=$2
    shift 2
    if [ -n "$reason" ]; then
        say 'not tried' "$assumption ($reason)"
    elif "$@" >/dev/null 2>&1; then
        say held "$assumption"
    elif [ $? = "$no_evidence" ]; then
        say 'not tried' "$assumption (its run has no evidence either way)"
    else
        say failed "$assumption"
        failures=$((failures + 1))
    fi
}

# REASON-TO-SKIP STEP WHAT OPTION...
# Sets $bundle, or else $no_bundle to the reason. A history is used, since it keeps a redacted record of a run that fails.
measure_unless() {
    bundle='' no_bundle=$1 step=$2
    shift 2
    [ -z "$no_bundle" ] || return 0
    echo "Measuring: $step. Its log is $out/$step.log" >&2
    "$metalproof" run "$@" --timeout 900 --history "$out/$step" </dev/null >"$out/$step.log" 2>&1
    echo "metalproof exited with $?" >>"$out/$step.log"
    rm -f "$out/$step/private.key"
    no_bundle='its run gave no bundle'
    for sums in "$out/$step"/*/SHA256SUMS; do
        [ ! -f "$sums" ] || bundle=${sums%/*} no_bundle=''
    done
}

# OPTION COMMAND...: runs it without that option. --model takes its value with it.
without() {
    option=$1 skip=
    shift
    for word; do
        shift
        if [ "$word" != "$option" ] && [ -z "$skip" ]; then set -- "$@" "$word"; fi
        if [ "$word" = --model ] && [ "$option" = --model ]; then skip=1; else skip=; fi
    done
    "$@"
}

# FILE PATTERN, across lines.
has() {
    tr -s ' \n' '  ' <"$1" | grep -Eq -- "$2"
}

passes() {
    for check; do
        ! has "$bundle/results.json" "\"id\": \"$check\", [^}]*\"class\": \"not-" || return "$no_evidence"
        has "$bundle/results.json" "\"id\": \"$check\", \"status\": \"pass\"" || return
    done
}

never_fails() {
    ! has "$bundle/results.json" '"id": "complete", ("status": "fail"|[^}]*"class": "adverse")'
}

shim_works() {
    has "$bundle/results.json" '"works": true'
}

doctor_accepts() {
    has "$out/doctor.json" "\{[^{]*\"subject\": \"$1\"" && ! tr -s ' \n' '  ' <"$out/doctor.json" | tr '{' '\n' |
        grep "\"subject\": \"$1\"" | grep -qv '"status": "ok"'
}

# ARM: whether the host counted 5 ms or more of GPU time for that arm's untimed run.
was_counted() {
    awk '/^trial gpu seconds: / && $4 >= 0.005 { found = 1 } END { exit !found }' "$bundle/raw/warm-up-$1.readings"
}

serves_one_request() {
    "$metalproof" serve "$bundle" --force </dev/null >"$out/serve.log" 2>&1 &
    server=$! url='' waited=0
    while [ -z "$url" ] && kill -0 "$server" && [ $((waited += 1)) -le 900 ]; do
        sleep 1
        url=$(sed -n 's/^Serving at //p' "$out/serve.log")
    done
    [ -z "$url" ] || curl -q --silent --noproxy '*' --max-time 300 -H 'Content-Type: application/json' \
        -d '{"prompt": "A town grew by the sea", "n_predict": 8}' "$url/completion" >"$out/serve-reply.json"
    kill "$server"
    wait "$server"
    cp "$(sed -n 's/^ *Log  *//p' "$out/serve.log")" "$out/serve-server.log"
    has "$out/serve-reply.json" '"content": ?"[^"]'
}

no_mac='' no_guest='' no_host='' no_server='' no_loopback='' previous='' names_build=''
[ "$(uname -s)" = Darwin ] || no_mac='this is no Mac'
[ -n "${GUEST:-}" ] || no_guest='no GUEST was named'
[ "${GUEST:-}" != local ] || no_host='this is the guest'
[ -n "${LOOPBACK:-}" ] || no_loopback='no LOOPBACK was named'
for word; do
    [ "$previous" != --llama ] || [ -f "${word%/llama-bench}/llama-server" ] || no_server='that build has no llama-server'
    case $word in --llama* | --build*) names_build=yes ;; esac
    previous=$word
done
# The build that Cua measured needs macOS 26.
case $names_build/$(sw_vers -productVersion 2>/dev/null) in /1[0-9].*) set -- "$@" --build b10359 ;; esac
[ -n "$no_guest" ] || set -- "$@" --guest "$GUEST"
no_guest=${no_mac:-$no_guest}
no_host=${no_guest:-$no_host}
printf '\n| Assumption | Outcome |\n|---|---|\n' >>"$summary"

try_unless '' "the system's SHA-256 agrees with a pinned hash" "$metalproof" models verify rehearsal

# The run goes before doctor, since it fetches what doctor would find missing.
measure_unless "$no_guest" benchmark "$plan" "$@" --quick
try_unless "$no_guest" 'the guest is reached, and the pinned build and model run there' has "$bundle/results.json" '"processes": 3'
try_unless "$no_bundle" 'the benchmark never fails under the shim alone' never_fails
try_unless "$no_bundle" 'Metal works in the guest, and on its own GPU in the host' passes gpu
try_unless "$no_bundle" 'dyld loads the shim, and its hook is reached' passes shim
try_unless "$no_bundle" 'the device claims what was asked, and no more' passes capabilities
try_unless "$no_bundle" 'the arms run the same files and work' passes pins same-work
try_unless "$no_bundle" "the unlocked guest's output is sound" passes correct
try_unless "${no_host:-$no_bundle}" "it is identical to the host's" has "$bundle/results.json" '"output": "identical"'
try_unless "${no_host:-$no_bundle}" 'an idle Mac is within the limits on memory' passes memory
try_unless "${no_host:-$no_bundle}" 'it is within those on load and heat' passes quiet

without --create "$metalproof" doctor "$plan" "$@" --json --save "$out/doctor.txt" >"$out/doctor.json" 2>"$out/doctor.log"
try_unless "$no_mac" 'sw_vers and sysctl describe the machine' has "$out/doctor.txt" 'ProductVersion:.*hw.memsize: [0-9]'
try_unless "$no_mac" 'vm_stat has the swap counters' has "$out/doctor.txt" 'Swapouts: [0-9]'
try_unless "$no_mac" 'the audit accepts the library that was built here' doctor_accepts shim
no_counters=$no_mac
[ "${GUEST:-}" != local ] || no_counters=$no_host
try_unless "$no_counters" "ioreg has the GPU's load" has "$out/doctor.txt" '"Device Utilization %"=[0-9]'
try_unless "$no_counters" 'notifyutil gives the thermal pressure' has "$out/doctor.txt" 'thermalpressurelevel [0-4]'

# As a command, llama-bench gets an untimed run during which the host's counter is read often.
cat >"$out/command.json" <<'PLAN'
{"name": "command", "engine": "command", "model": "rehearsal", "build": "b10359", "rounds": 1,
 "command": ["{llama}/llama-bench", "-m", "{model}", "-p", "512", "-n", "128", "-r", "20"],
 "figures": [{"name": "time", "unit": "s", "better": "lower", "from": "wall"}]}
PLAN
without --model measure_unless "$no_guest" command "$out/command.json" "$@"
try_unless "$no_guest" 'a command runs in a folder and a home of its own, with the shim' passes shim
try_unless "${no_host:-$no_bundle}" 'the host counts the GPU time of its own process' was_counted host
try_unless "${no_host:-$no_bundle}" "it counts that of a guest's process" was_counted unlocked

measure_unless "${no_guest:-$no_server}" server "$plan" "$@" --serve llama-server --quick
try_unless "${no_guest:-$no_server}" 'llama-server takes the shim, and its replies are sound' shim_works
try_unless "$no_bundle" 'serve starts that server, which answers a request' serves_one_request

if [ -z "$no_host" ]; then no_loopback='the runs above were over ssh'; fi
measure_unless "${no_guest:-$no_loopback}" ssh "$plan" "$@" --guest "${LOOPBACK:-}" --arms stock,unlocked --rounds 1 --samples 1
try_unless "${no_guest:-$no_loopback}" "a run works through this Mac's own sshd" passes pins shim capabilities correct

without --model measure_unless "$no_guest" kernels kernels "$@"
try_unless "$no_guest" 'every kernel that the build has is sound under the shim' shim_works

# The plan tune is for TinyLlama, so it is left out if --model names the file of another plan.
no_tune=$no_host
case " $* " in *' --model '*) [ "$plan" = tinyllama ] || no_tune='--model is of another plan' ;; esac
measure_unless "$no_tune" tune tune "$@"
try_unless "$no_tune" 'tune ranks its settings' has "$bundle/results.json" '"outcome": "(faster|mixed|unclear|slower)"'

say 'not tried' 'what needs a person: see docs/internals/first-mac.md'
echo "Wrote first-mac.txt, which is redacted. Please read it, and attach it to your report." >&2
echo "The whole bundles are in $out. The logs beside them are not redacted." >&2
[ "$failures" = 0 ]
