# shellcheck shell=sh
# Runs one program, reports how it ended, and kills all that it started once our stdin closes. supervised.c
# starts this script and reads its output.
# Usage: TOKEN SCRATCH DEADLINE MARK inherit|base ROOT HOME INPUT
# The command comes on stdin, because a process list would show arguments. It is a line of sh that sets "$@"
# to NAME=VALUE... -- COMMAND..., and is followed by a line with TOKEN. MARK is empty unless the program may
# leave children behind. ROOT and HOME are empty unless the program has a root folder of its own; see
# engines/command/io/trial_folder.sh. INPUT is the file for its stdin, or empty. This shell leads a process
# group, since both sshd and the harness start it in a new one.
token=$1 scratch=$2 deadline=$3 mark=$4 environment=$5 root=$6 home=$7 input=$8 words='' folder='' temporary=''
while IFS= read -r line || exit; [ "$line" != "$token" ]; do
    words="$words$line
"
done
# Makes a folder afresh, so that files left by one process can't affect the next.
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
    # Apple's Foundation ignores HOME and looks up the account's home folder, unless this variable is set.
    [ ! -d /System ] || export CFFIXED_USER_HOME="$home"
elif [ -z "$root" ]; then
    # Use an empty settings folder. llama-bench ignores the user's settings file but llama.cpp's other
    # programs read it, so they would otherwise run with different settings.
    renew "$scratch/settings"
    export XDG_CONFIG_HOME="$scratch/settings"
fi
cd "$folder" || exit
unset OLDPWD
echo "$$ $token" >"$scratch/running"
scrub DYLD_ LD_PRELOAD LD_AUDIT LUME_METAL_ TART_METAL_ VEERTU_ANKA_GPU_ GGML_ MTL_ MLX_ OLLAMA_ METALPROOF_ HF_TOKEN LLAMA_ARG_ LLAMA_LOG_ LLAMA_ATTN_ LLAMA_KV_ LLAMA_GRAPH_ LLAMA_MOE_ LLAMA_DFLASH_ MTMD_

start() {
    # A child that leaves our process group can still be found, because it inherits this variable and this
    # open file.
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

# Kills the marked processes. It looks again each time, since one may have started another just before it
# died.
end_marked() {
    for _ in 1 2 3 4 5; do
        left=${mark:+$(marked_processes)}
        [ -n "$left" ] || return 0
        # shellcheck disable=SC2086 # a list of numbers
        kill -s KILL $left 2>/dev/null
    done
}

end_all() {
    # Kill marked processes only while the program runs. After that, the main shell below does it, and the
    # same mark may already belong to the next trial.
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
