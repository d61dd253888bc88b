# shellcheck shell=sh
# TOKEN SCRATCH DEADLINE NAME=VALUE... -- COMMAND...
# This shell leads a process group: sshd gives each session one, and the harness does locally.
token=$1 scratch=$2 deadline=$3
shift 3
# Nothing that one process leaves may reach the next.
rmdir "$scratch/empty" 2>/dev/null || rm -rf "$scratch/empty"
mkdir "$scratch/empty" && cd "$scratch/empty" || exit
echo "$$ $token" >"$scratch/running"
scrub DYLD_ LD_PRELOAD LD_AUDIT LUME_METAL_ TART_METAL_ VEERTU_ANKA_GPU_ GGML_ LLAMA_ARG_ LLAMA_LOG_ MTL_ MLX_ OLLAMA_ METALPROOF_ HF_TOKEN

exec 3<&0
become "$@" </dev/null 3<&- &
program=$!
end_all() { kill -s KILL -- "-$$" || kill -s KILL "$program"; }
{
    read -r _ <&3
    end_all
} >/dev/null 2>&1 &
[ "$deadline" = 0 ] || { sleep "$deadline" && end_all; } >/dev/null 2>&1 3<&- &

wait "$program" 2>/dev/null
printf '\n%s %s\n' "$token" "$?" >&2
times >&2
echo @done >&2
