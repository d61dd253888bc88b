# shellcheck shell=sh
# lay SCRATCH | enter SCRATCH ROOT HOME | leave SCRATCH ROOT HOME MOST
# A command runs in ROOT, which is spelt alike on every machine and holds work, own-home and tmp. Two machines may share one
# /var/tmp, so the tree lies there only while a process runs. Each HOME, such as an arm's, keeps its dot files and Library.
# `lay` reads a line "PLACE<tab>SOURCE" for each file, "PLACE/<tab>SOURCE" for a tar to unpack there, and "PLACE" alone
# for each empty folder. Places are relative to ROOT/work.
scratch=$2 trial=$2/trial root=${3-} home=$2/home-${4-}
tab=$(printf '\t')

# Runs find on all that could be a result.
search() {
    find . \( -path './own-home/*' -o -path './tmp/*' \) \( -name '.*' -o -path ./own-home/Library \) -prune -o "$@"
}

# A home's dot folders last from one process to the next, so they are never restored. But what this process wrote in
# them may be a result, unless it is in the usual folder for caches.
written_in_dot_folders() {
    find ./own-home ./tmp -path ./own-home/Library -prune -o -name .cache -prune -o \
        -path '*/*/.*' -type f -cnewer "$scratch/restored" -print 2>/dev/null | sort
}

# Prints "INODE SIZE TIME MODE NAME" for all but folders, with GNU's stat or BSD's.
survey() {
    if stat -c %i . >/dev/null 2>&1; then set -- -c '%i %s %Y %a %n'; else set -- -f '%i %z %m %p %N'; fi
    search ! -type d -exec stat "$@" {} + | sort
}

# A program may edit an input and put its date back. Such a file is given today's date again.
show_hidden_edits() {
    set -- -type f -cnewer "$scratch/restored" ! -newer "$scratch/restored"
    [ -n "$(search "$@" -print)" ] || return 0
    while IFS=$tab read -r place source; do
        case $place in
        */) find "work/$place." "$@" -exec touch {} + ;;
        *) [ ! -f "work/$place" ] || [ -z "$source" ] || cmp -s "$source" "work/$place" || touch "work/$place" ;;
        esac
    done <"$scratch/layout"
}

# The names of the files that are new, or no longer as `restore` left them.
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

# Fails for a name with a line break, which can't be listed.
remove_changes() {
    [ -z "$(search -name '*[![:print:]]*' -name "*$newline*" -print)" ] || return
    while IFS= read -r name; do rm -f "$name"; done <"$scratch/changed"
    search -type d ! -name . -print | sort -r | tr '\n' '\000' | xargs -0 rmdir 2>/dev/null
    return 0
}

# A clone costs nothing on APFS. The old date makes any write show.
copy() {
    { cp -c "$1" "$2" 2>/dev/null || cp "$1" "$2"; } && chmod 700 "$2" && touch -t 200101010000 "$2"
}

# Only what the last process touched is copied again, so a large model is copied once and stays cached.
enter() {
    [ ! -e "$root" ] || remove "$root"
    mkdir -p "$trial/work" "$trial/tmp" "$home" && chmod 700 "$trial" && mv "$home" "$trial/own-home" || exit
    cd "$trial/work" || exit
    while IFS=$tab read -r place source; do
        place=./$place
        if [ -z "$source" ]; then
            mkdir -p "$place" || exit
        elif [ -z "${place##*/}" ]; then
            mkdir -p "$place" || exit
            [ -f "$scratch/is-whole" ] || tar -xf "$source" -C "$place" || exit
        elif [ ! -f "$place" ]; then
            mkdir -p "${place%/*}" && copy "$source" "$place" || exit
        fi
    done <"$scratch/layout"
    rm -f "$scratch/is-whole"
    cd "$trial" && search -type d -exec touch -t 200101010000 {} + && survey >"$scratch/restored" && cd "$scratch" || exit
    # Anyone may have made that name since it was removed.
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

# Lists the results, and takes them away. Python's and Finder's caches hold paths and dates, and are no result.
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

newline='
'
case $1 in
lay) remove "$trial" && rm -f "$scratch/is-whole" && cat >"$scratch/layout" ;;
enter) enter ;;
leave) leave "$5" ;;
esac
