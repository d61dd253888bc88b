# shellcheck shell=sh
# hash STORE recall|forget FILE... | receive PATH SHA256 KIB | send PATH | link TARGET PATH... | flush | room FOLDER
# | claim STORE USE HOLD GUARD NAMES | sweep STORE
#
# Copies lie in STORE/staged/NAME/. Two kinds of list protect copies from garbage collection. STORE/uses/USE
# lists the NAMEs that one of the user's files or folders had when it was last staged. STORE/holds/HOLD lists
# the NAMEs that a server or a run needs, and counts for as long as the path GUARD exists.

# Prints a stamp for each file: its device, inode, size and times. Works with GNU's stat or BSD's.
stamps() {
    stat -L -c '%d-%i %s %y %z' "$@" 2>/dev/null || stat -L -f '%d-%i %z %Fm %Fc' "$@"
}

# Takes FILE STAMP, and prints the file's SHA-256, from the cache if the stamp is unchanged. A file in a
# scratch folder may be private, so its hash is not cached.
remembered_digest() {
    memory=$store/hashes/${2%% *}.remote
    if [ "$mode" = recall ] && [ -f "$memory" ] && read -r sum seen <"$memory" && [ "$seen" = "$2" ]; then
        echo "$sum"
        return
    fi
    sum=$(digest "$1")
    echo "${sum:-unreadable}"
    case $1 in /var/tmp/metalproof-*) return ;; esac
    if [ -n "$sum" ] && [ "$(stamps "$1")" = "$2" ]; then
        mkdir -p "$store/hashes" && echo "$sum $2" >"$memory"
    fi
}

hash_each() {
    for file; do
        if [ -f "$file" ]; then remembered_digest "$file" "$(stamps "$file")"; else echo missing; fi
    done
}

# Usually all the files are there, and then one stat serves for all.
hash_all() {
    for file; do
        [ -f "$file" ] && continue
        hash_each "$@"
        return
    done
    stamps "$@" | for file; do
        read -r stamp && remembered_digest "$file" "$stamp"
    done
}

# Takes USE HOLD GUARD NAMES, and records NAMES in both lists. The copies that USE listed before get an old
# date, so that the next sweep removes any that are no longer listed.
claim() {
    [ -d "$store/holds" ] && [ -d "$store/uses" ] || mkdir -p "$store/uses" "$store/holds" || exit
    if [ -n "$3" ]; then
        [ -f "$store/holds/$2" ] || printf '%s\n' "$3" >"$store/holds/$2"
        echo "$4" >>"$store/holds/$2" || exit
    fi
    [ -n "$1" ] || return 0
    if [ -f "$store/uses/$1" ] && read -r before <"$store/uses/$1" && [ "$before" != "$4" ]; then
        # shellcheck disable=SC2086 # a list of names
        (cd "$store/staged" && touch -c -t 200101010000 $before) 2>/dev/null
    fi
    echo "$4" >"$store/uses/$1"
}

# Removes each copy that is on no list, if it is private or over 30 days old. Only names of our own making are touched.
sweep() {
    cd "$store" || return 0
    x='[0-9a-f][0-9a-f][0-9a-f][0-9a-f]'
    ours=$x$x$x$x
    find uses inputs -mindepth 1 -maxdepth 1 \( -name "$ours" -o -name "stdin-$ours" \) -mtime +30 -exec rm -rf {} +
    for hold in holds/$ours; do
        { read -r guard <"$hold" && [ -e "$guard" ]; } || rm -f "$hold"
    done
    needed=" $(cat uses/* holds/* | tr '\n' ' ')"
    find staged -mindepth 1 -maxdepth 1 \( -name "private-$ours" -o -name "$ours" -mtime +30 \) | while read -r folder; do
        case $needed in *" ${folder#staged/} "*) ;; *) rm -rf "$folder" ;; esac
    done
} 2>/dev/null

case $1 in
claim) store=$2 && claim "$3" "$4" "$5" "$6" ;;
sweep) store=$2 && sweep ;;
hash)
    store=$2 mode=$3
    shift 3
    hash_all "$@"
    exit 0
    ;;
receive)
    # Write a new file and rename it, because overwriting signed code can crash its later launches.
    part=$2.part
    trap 'rm -f "$part"; rmdir "${part%/*}" 2>/dev/null' EXIT
    trap 'exit 1' HUP INT PIPE TERM
    mkdir -p "${2%/*}" && rm -f "$part" || exit
    free=$(free_kib "${2%/*}")
    if [ "${free:-$4}" -lt "$4" ]; then
        echo "${2##*/} needs $(($4 / 1024)) MiB and the disk has $((free / 1024)) MiB free; make room there" >&2
        exit 1
    fi
    umask 077
    cat >"$part" && [ "$(digest "$part")" = "$3" ] && chmod 700 "$part" && mv -f "$part" "$2" && exit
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
