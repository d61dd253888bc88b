# shellcheck shell=sh disable=SC2154
# The guest's side of relay.c. It runs the workload, or sends it the signals that are named on stdin.
# Usage: workload FOLDER NAME=VALUE... -- COMMAND... | signal_relay PID
case $1 in
workload)
    cd -- "$2" 2>/dev/null || { echo "metalproof: there is no folder $2 in the guest; check --cwd" >&2 && exit 2; }
    shift 2
    if [ -n "$users_locale" ]; then LC_ALL=$users_locale; else unset LC_ALL; fi
    PATH=$(path_with_homebrew)
    for program; do
        [ "${previous-}" != -- ] || break
        previous=$program
    done
    if ! command -v -- "$program" >/dev/null; then
        case $program in
        */*) advice='; copy it there, or check its path' ;;
        *) advice=", whose PATH over ssh is $PATH; give its whole path" ;;
        esac
        echo "metalproof: there is no program $program in the guest$advice" >&2
        exit 127
    fi
    # Signals go to the whole process group. This shell must survive them, so that it can report how the
    # workload ended.
    trap : INT TERM HUP QUIT USR1 USR2
    # Discard this shell's own messages, such as "Terminated", so that they don't appear in the workload's
    # stderr.
    exec 3>&2 2>/dev/null
    (become "$@" 2>&3 3>&-)
    ;;
signal_relay)
    while read -r signal; do
        [ "$signal" != 'done' ] || exit 0
        kill -s "$signal" -- "-$2"
    done
    kill -s TERM -- "-$2"
    ;;
esac
