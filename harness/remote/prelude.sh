# shellcheck shell=sh disable=SC2034
# Goes before every script. The marks end whatever the login shell printed.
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

# Takes NAME=VALUE... -- COMMAND... No program runs between the exports and the command: Apple's
# own would drop the injection, or die of it.
become() {
    while [ "$1" != -- ]; do
        export "${1?}"
        shift
    done
    shift
    exec "$@"
}

free_kib() {
    df -Pk "$1" | sed -n 's/.* \([0-9][0-9]*\)  *[0-9][0-9]*% .*/\1/p'
}

# Runs a command for each line of input, and marks the end of each answer.
each_line() {
    while read -r _; do
        "$@" </dev/null
        printf '\n@metalproof-answered\n'
    done
}

section() {
    echo "-- $1"
    shift
    "$@" 2>&1
}
