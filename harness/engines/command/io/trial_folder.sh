# shellcheck shell=sh
# lay SCRATCH PROGRAM WITH | enter SCRATCH ROOT HOME | leave SCRATCH ROOT HOME MOST
# A command runs in ROOT, which has the same path on every machine and holds work, own-home and tmp. Two machines may share
# one /var/tmp, so the tree lies there only while a process runs. Each HOME, such as an arm's, keeps its dot files and Library.
# `lay` reads what the tree must hold, one line for each thing. Paths are relative to ROOT/work.
#   PATH                 an empty folder
#   PATH<tab>SOURCE      a copy of that file
#   PATH/<tab>=SOURCE    a link to each entry of that folder that PATH lacks
#   PATH/<tab>SOURCE     that tar, unpacked
#   PATH/./<tab>SOURCE   the same for a tar of empty folders, which `leave` removes each time
scratch=$2 trial=$2/trial root=${3-} home=$2/home-${4-}
tab=$(printf '\t')

# Runs find, with the given expression, on every file that could be the command's output. It skips Library,
# and the dot files in own-home and tmp.
search() {
    find . \( -path './own-home/*' -o -path './tmp/*' \) \( -name '.*' -o -path ./own-home/Library \) -prune -o "$@"
}

# Lists the files that this process wrote in dot folders, other than .cache. They may be output, but `search`
# skips them, since a home's dot folders are kept from one process to the next.
written_in_dot_folders() {
    find ./own-home ./tmp -path ./own-home/Library -prune -o -name .cache -prune -o \
        -path '*/*/.*' -type f -cnewer "$scratch/restored" -print 2>/dev/null | sort
}

# Prints "INODE SIZE TIME MODE NAME" for all but folders, with GNU's stat or BSD's.
survey() {
    if stat -c %i . >/dev/null 2>&1; then set -- -c '%i %s %Y %a %n'; else set -- -f '%i %z %m %p %N'; fi
    search ! -type d -exec stat "$@" {} + | sort
}

# A program may edit an input and then restore its modification time. This touches such files, so that
# `survey` sees the change.
show_hidden_edits() {
    set -- -type f -cnewer "$scratch/restored" ! -newer "$scratch/restored"
    [ -n "$(search "$@" -print)" ] || return 0
    while IFS=$tab read -r path source; do
        case $path in
        */) find "work/$path." "$@" -exec touch {} + ;;
        *) [ ! -f "work/$path" ] || [ -z "${source##=*}" ] || cmp -s "$source" "work/$path" || touch "work/$path" ;;
        esac
    done <"$scratch/layout"
}

# Prints the names of the files that are new or changed since `enter` set up the tree.
changed() {
    show_hidden_edits
    survey | comm -13 "$scratch/restored" - | cut -d ' ' -f 5- | sort
}

open_folders() {
    find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \; 2>/dev/null
}

remove() {
    open_folders "$1"
    rm -rf "$1"
}

# Deletes the changed files and all empty folders. Fails if a name has a line break, since the list of changes
# can't hold such a name.
remove_changes() {
    [ -z "$(search -name '*[![:print:]]*' -name "*$newline*" -print)" ] || return
    while IFS= read -r name; do rm -f "$name"; done <"$scratch/changed"
    search -type d ! -name . -print | sort -r | tr '\n' '\000' | xargs -0 rmdir 2>/dev/null
    return 0
}

# Copies a file, as a free clone on APFS. The copy is dated 2001, so that any write changes its modification
# time.
copy() {
    { cp -c "$1" "$2" 2>/dev/null || cp "$1" "$2"; } && chmod 700 "$2" && touch -t 200101010000 "$2"
}

# Restores the tree and moves it to ROOT. Only what the last process changed is copied again, so a large model
# is copied once and stays in the page cache.
enter() {
    [ ! -e "$root" ] || remove "$root"
    mkdir -p "$trial/work" "$trial/tmp" "$home" && chmod 700 "$trial" && mv "$home" "$trial/own-home" || exit
    cd "$trial/work" || exit
    while IFS=$tab read -r path source; do
        path=./$path
        if [ -z "$source" ]; then
            mkdir -p "$path" || exit
        elif [ -z "${source##=*}" ]; then
            [ -f "$scratch/is-whole" ] || link_the_rest "$path" "${source#=}"
        elif [ -z "${path##*/}" ]; then
            [ -d "$path" ] || mkdir -p "$path" || exit
            [ -f "$scratch/is-whole" ] && [ -n "${path##*/./}" ] || tar -xf "$source" -C "$path" || exit
        elif [ ! -f "$path" ]; then
            mkdir -p "${path%/*}" && copy "$source" "$path" || exit
        fi
    done <"$scratch/layout"
    rm -f "$scratch/is-whole"
    cd "$trial" && search -type d -exec touch -t 200101010000 {} + && survey >"$scratch/restored" && cd "$scratch" || exit
    # ROOT is in a shared folder, so another user may have created it since we removed it. Check that it is
    # ours.
    # shellcheck disable=SC3067 # -O is in every sh that macOS and Debian ship
    mv "$trial" "$root" && [ ! -L "$root" ] && [ -O "$root" ] && [ -d "$root/work" ]
}

describe() {
    content=data
    if [ -f "$1" ] && [ -r "$1" ]; then
        sum=$(digest "$1")
        [ -n "$(tr -d ' \t\r\n\000' <"$1" | head -c 1)" ] || content=blank
        [ ! -s "$1" ] || [ -n "$(tr -d '\000' <"$1" | head -c 1)" ] || content=zeros
    elif [ -L "$1" ]; then
        sum=$(readlink "$1" | digest /dev/stdin)
    elif [ -p "$1" ] || [ -S "$1" ]; then
        return 0
    else
        sum=unreadable
    fi
    case $1 in ./work/*) name=${1#./work/} ;; *) name=.$1 ;; esac
    printf '%s %s %s\n' "$sum" "$content" "$name"
}

# Lists the files that the process wrote, and deletes them. Python's and Finder's caches are not listed, since
# they hold paths and dates that vary.
leave() {
    open_folders "$root"
    mv "$root" "$trial" && cd "$trial" || exit
    changed >"$scratch/changed"
    { cat "$scratch/changed" && written_in_dot_folders; } | grep -v -e '/__pycache__/' -e '/\.DS_Store$' |
        head -n "$1" | while IFS= read -r name; do describe "$name"; done
    is_clean=$(remove_changes 2>/dev/null && echo yes)
    [ -z "$is_clean" ] || [ ! -d own-home ] || mv own-home "$home"
    rm -rf tmp own-home
    if [ -z "$is_clean" ]; then
        cd "$scratch" && remove "$trial"
    elif ! survey | comm -23 "$scratch/restored" - | grep -qv ' \./own-home/'; then
        : >"$scratch/is-whole"
    fi
}

# PROGRAM WITH: adds a copy of the program to the layout, and prints its path there. With WITH=folder, the copy has what
# lies beside it on this machine. The smaller files and folders are copied, once for the whole run, so that the program
# can write to them. The rest, and what lies one or two folders up, is linked, so that it still finds its libraries.
# A program that is itself a link, as a virtual environment's Python is, depends on where it lies, and is left there.
add_program() {
    folder=${1%/*} copy=program/up/own
    [ -n "$folder" ] && [ ! -L "$1" ] || return 0
    printf '%s/%s\n' "$copy" "${1##*/}"
    exec >>"$scratch/layout"
    if [ "$2" = folder ]; then
        # What can't be read is left out of the tar, and so is linked.
        (cd "$folder" && smaller_entries "./${1##*/}" >"$scratch/beside" && tar -cf "$scratch/beside.tar" -T "$scratch/beside") 2>/dev/null
        [ ! -s "$scratch/beside" ] || printf '../%s/\t%s\n' "$copy" "$scratch/beside.tar"
    fi
    printf '../%s/%s\t%s\n' "$copy" "${1##*/}" "$1"
    [ "$2" != folder ] || printf '../%s/\t=%s\n' "$copy" "$folder" program/up "$folder/.." program "$folder/../.."
}

# EXCEPT: prints the entries of the current folder other than EXCEPT, smallest first, up to a total of 256
# MiB. A subfolder with over 1,000 entries is left out, since every copied file is checked before and after
# each trial.
smaller_entries() {
    {
        find . -mindepth 1 -maxdepth 1 ! -type d ! -name "*[$tab$newline]*" ! -name '*\\*' -exec du -k {} +
        for entry in ./* ./.[!.]*; do
            case $entry in ./.git | *"$tab"* | *"$newline"* | *\\*) continue ;; esac
            [ ! -d "$entry" ] || [ -L "$entry" ] || [ "$(find "$entry" | head -n 1001 | wc -l)" -gt 1000 ] || du -sk "$entry"
        done
    } | sort -n | EXCEPT=$1 awk -F "$tab" '$2 != ENVIRON["EXCEPT"] && (kib += $1) <= 262144 { print $2 }'
}

# FOLDER SOURCE: links each entry of SOURCE that FOLDER lacks.
link_the_rest() {
    find "$2/." -mindepth 1 -maxdepth 1 -exec sh -c 'ln -s "$@" "$0"' "$1" {} + 2>/dev/null
    return 0
}

newline='
'
case $1 in
lay) remove "$trial" && rm -f "$scratch/is-whole" && cat >"$scratch/layout" && add_program "$3" "$4" ;;
enter) enter ;;
leave) leave "$5" ;;
esac
