# shellcheck shell=sh
# hash STORE recall|forget FILE... | receive PATH SHA256 KIB | send PATH | link TARGET PATH... | flush
# | room FOLDER

stamp() {
    stat -L -c '%d-%i %s %y %z' "$1" 2>/dev/null || stat -L -f '%d-%i %z %Fm %Fc' "$1"
}

remembered_digest() {
    before=$(stamp "$1")
    memory=$store/hashes/${before%% *}.remote
    if [ "$mode" = recall ] && [ -f "$memory" ] && read -r sum seen <"$memory" && [ "$seen" = "$before" ]; then
        echo "$sum"
        return
    fi
    sum=$(digest "$1")
    echo "${sum:-unreadable}"
    if [ -n "$sum" ] && [ -n "$before" ] && [ "$(stamp "$1")" = "$before" ]; then
        mkdir -p "$store/hashes" && echo "$sum $before" >"$memory"
    fi
}

case $1 in
hash)
    store=$2 mode=$3
    shift 3
    for file; do
        if [ -f "$file" ]; then remembered_digest "$file"; else echo missing; fi
    done
    exit 0
    ;;
receive)
    # Never in place: overwriting signed code can crash its later launches.
    part=$2.part
    mkdir -p "${2%/*}" && rm -f "$part" || exit
    free=$(free_kib "${2%/*}")
    if [ "${free:-$4}" -lt "$4" ]; then
        echo "${2##*/} needs $(($4 / 1024)) MiB and the disk has $((free / 1024)) MiB free; make room there" >&2
        exit 1
    fi
    umask 077
    cat >"$part" && [ "$(digest "$part")" = "$3" ] && chmod 700 "$part" && mv -f "$part" "$2" && exit
    rm -f "$part"
    echo "the copy of ${2##*/} did not arrive with the pinned hash; check the disk and run this again" >&2
    exit 1
    ;;
send)
    [ -f "$2" ] || exit 2
    cat "$2" && rm -f "$2"
    ;;
link)
    shift
    while [ $# -gt 0 ]; do
        mkdir -p "${2%/*}" && ln -sfn "$1" "$2" || exit
        shift 2
    done
    ;;
flush) sync ;;
room) free_kib "$2" ;;
esac
