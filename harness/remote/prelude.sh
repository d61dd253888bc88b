# shellcheck shell=sh disable=SC2034
# This text is prepended to every script. It first prints a marker line on each stream, so that the harness
# can skip whatever the login shell printed before.
users_locale=${LC_ALL-}
export LC_ALL=C PATH="$PATH:/usr/bin:/bin:/usr/sbin:/sbin"
echo "@metalproof-begins $$"
echo "@metalproof-begins $$" >&2

# Unsets the exported variables whose names start with one of the prefixes.
scrub() {
    set -f
    for word in $(export -p); do
        for prefix; do
            case $word in "$prefix"*) command unset "${word%%=*}" 2>/dev/null ;; esac
        done
    done
    set +f
}

# Takes NAME=VALUE... -- COMMAND..., exports the variables, and execs the command. No other program may run in
# between, because Apple's own programs would drop the injection or crash on it.
become() {
    while [ "$1" != -- ]; do
        export "${1?}"
        shift
    done
    shift
    exec "$@"
}

# sshd and launchd put only Apple's folders in PATH, while a trial's PATH has Homebrew's before them; see
# supervise.sh. This prints a PATH like a trial's, with any folders that the user added at the front.
path_with_homebrew() {
    set -f
    IFS=:
    for folder in $PATH; do
        case $folder in /usr/bin | /bin | /usr/sbin | /sbin) ;; *) printf '%s:' "$folder" ;; esac
    done
    printf '%s/bin:%s\n' "${HOMEBREW_PREFIX:-/opt/homebrew/bin:/usr/local}" "$PATH"
}

# Sets $path to the absolute path of its argument, expanding a leading ~/.
in_home() {
    case $1 in
    /*) path=$1 ;;
    \~/*) path=$HOME/${1#??} ;;
    *) path=$PWD/$1 ;;
    esac
}

free_kib() {
    df -Pk "$1" | sed -n 's/.* \([0-9][0-9]*\)  *[0-9][0-9]*% .*/\1/p'
}

# macOS's sha256sum and OpenSSL use the processor's SHA instructions; GNU's sha256sum may not.
digest() {
    if [ -x /sbin/sha256sum ] && [ -d /System ]; then
        /sbin/sha256sum
    elif command -v openssl >/dev/null; then
        openssl dgst -sha256 -r
    elif command -v sha256sum >/dev/null; then
        sha256sum
    else
        shasum -a 256
    fi <"$1" | cut -c 1-64
}

# Runs the command once for each line of stdin, with that line as its last argument, and prints a marker line
# after each run.
each_line() {
    while read -r line; do
        "$@" "$line" </dev/null
        printf '\n@metalproof-answered\n'
    done
}

section() {
    echo "-- $1"
    shift
    "$@" 2>&1
}
