# shellcheck shell=sh
# TOKEN SCRATCH DEADLINE MARK inherit|base ROOT HOME INPUT
# A process list shows arguments. So stdin brings a line of sh that sets "$@" to NAME=VALUE... -- COMMAND..., and
# then TOKEN. MARK is empty unless the program may leave children behind. The last three are empty unless the program
# has a root; see trial_folder.sh. This shell leads a process group: sshd gives each session one, and the harness does.
token=$1 scratch=$2 deadline=$3 mark=$4 environment=$5 root=$6 home=$7 input=$8 words='' folder='' temporary=''
while IFS= read -r line || exit; [ "$line" != "$token" ]; do
    words="$words$line
"
done
# Nothing that one process leaves may reach the next.
renew() {
    rmdir "$1" 2>/dev/null || rm -rf "$1"
    mkdir "$1" || exit
}
if [ -n "$root" ]; then
    folder=$root/work temporary=$root/tmp
else
    renew "${folder:=$scratch/empty}"
    [ "$environment" = inherit ] || renew "${temporary:=$scratch/tmp}"
fi
[ -z "$temporary" ] || export TMPDIR="$temporary"
if [ -n "$home" ]; then
    scrub XDG_ HF_HOME HF_HUB_CACHE TORCH_HOME
    export HOME="$home"
    # Foundation asks for the account's home, and not for HOME.
    [ ! -d /System ] || export CFFIXED_USER_HOME="$home"
elif [ -z "$root" ]; then
    # llama.cpp would take settings from a file there, and llama-bench would not.
    renew "$scratch/settings"
    export XDG_CONFIG_HOME="$scratch/settings"
fi
cd "$folder" || exit
unset OLDPWD
echo "$$ $token" >"$scratch/running"
scrub DYLD_ LD_PRELOAD LD_AUDIT LUME_METAL_ TART_METAL_ VEERTU_ANKA_GPU_ GGML_ MTL_ MLX_ OLLAMA_ METALPROOF_ HF_TOKEN LLAMA_ARG_ LLAMA_LOG_ LLAMA_ATTN_ LLAMA_KV_ LLAMA_GRAPH_ LLAMA_MOE_ LLAMA_DFLASH_ MTMD_

start() {
    # A child that leaves our process group is known by this variable, or else by this open file.
    if [ -n "$mark" ]; then
        exec 9>"$scratch/marked"
        export METALPROOF_TRIAL="$mark"
    fi
    if [ "$environment" = inherit ]; then
        eval "$words"
        become "$@" <"${input:-/dev/null}"
    fi
    name=${USER:-$(id -un)}
    set -- PATH=/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin HOME="$HOME" USER="$name" LOGNAME="$name" \
        TMPDIR="$TMPDIR" LANG=C ${mark:+"METALPROOF_TRIAL=$mark"}
    [ -n "$root" ] || set -- "$@" "XDG_CONFIG_HOME=$XDG_CONFIG_HOME"
    [ -z "$home" ] || [ ! -d /System ] || set -- "$@" "CFFIXED_USER_HOME=$home"
    # shellcheck disable=SC2016 # for the new shell, which exports the injection as `become` does
    exec env -i "$@" /bin/sh -c 'eval "$(cat)"; while [ "$1" != -- ]; do export "$1"; shift; done; shift; exec "$@" <"$0"' \
        "${input:-/dev/null}" <<END
$words
END
}

marked_processes() {
    if [ -d /proc/self ]; then
        {
            grep -lszx "METALPROOF_TRIAL=$mark" /proc/[0-9]*/environ
            find /proc/[0-9]*/fd/9 -prune -lname "$scratch/marked"
        } | cut -d / -f 3
    else
        # shellcheck disable=SC2009 # pgrep does not see a process's variables
        ps -A -E -ww -o pid=,command= | grep " [M]ETALPROOF_TRIAL=$mark" | awk '{ print $1 }'
        lsof -t -- "$scratch/marked"
    fi
} 2>/dev/null

# One that is killed may have started another just before.
end_marked() {
    for _ in 1 2 3 4 5; do
        left=${mark:+$(marked_processes)}
        [ -n "$left" ] || return 0
        # shellcheck disable=SC2086 # a list of numbers
        kill -s KILL $left 2>/dev/null
    done
}

end_all() {
    # Once the program has ended, the shell below sees to its children, and the mark may be the next trial's.
    ! kill -0 "$program" || end_marked
    kill -s KILL -- "-$$" || kill -s KILL "$program"
}

exec 3<&0
start </dev/null 3<&- &
program=$!
{
    read -r _ <&3
    end_all
} >/dev/null 2>&1 &
[ "$deadline" = 0 ] || { sleep "$deadline" && end_all; } >/dev/null 2>&1 3<&- &

wait "$program" 2>/dev/null
printf '\n%s %s\n' "$token" "$?" >&2
times >&2
end_marked
echo @done >&2
