# shellcheck shell=sh
# lay SCRATCH | restore SCRATCH | written SCRATCH MOST
# `lay` reads a line "PLACE<tab>SOURCE" for each file, and "PLACE" alone for each empty folder.
# Places are relative to SCRATCH/trial/work.
scratch=$2 trial=$2/trial
tab=$(printf '\t')

# Prints "INODE SIZE TIME MODE NAME" for all but folders, with GNU's stat or BSD's.
survey() {
    if stat -c %i . >/dev/null 2>&1; then set -- -c '%i %s %Y %a %n'; else set -- -f '%i %z %m %p %N'; fi
    find . ! -type d -exec stat "$@" {} + | sort
}

# A program may edit an input and put its date back. Such a file is given today's date again.
show_hidden_edits() {
    [ -f "$scratch/restored" ] && [ -n "$(find . -type f -cnewer "$scratch/restored" ! -newer "$scratch/restored")" ] || return 0
    while IFS=$tab read -r place source; do
        [ ! -f "work/$place" ] || [ -z "$source" ] || cmp -s "$source" "work/$place" || touch "work/$place"
    done <"$scratch/layout"
}

# The names of the files that are new, or no longer as `restore` left them.
changed() {
    show_hidden_edits
    survey | comm -13 "$scratch/restored" - | cut -d ' ' -f 5- | sort
}

open_folders() {
    find "$trial" -type d ! -perm -700 -exec chmod u+rwx {} \; 2>/dev/null
}

remove_changes() {
    cd "$trial" || return
    # A name with a line break can't be listed.
    [ -z "$(find . -name '*[![:print:]]*' -name "*$newline*")" ] || return
    changed | while IFS= read -r name; do rm -f "$name"; done
    find . -depth -type d ! -name . -exec rmdir {} + 2>/dev/null
    return 0
}

# A clone costs nothing on APFS. The old date makes any write show.
copy() {
    { cp -c "$1" "$2" 2>/dev/null || cp "$1" "$2"; } && chmod 700 "$2" && touch -t 200101010000 "$2"
}

# Only what the last trial touched is copied again, so a large model is copied once and stays cached.
restore() {
    open_folders
    remove_changes 2>/dev/null || { cd "$scratch" && rm -rf "$trial"; }
    rm -rf "$scratch/tmp"
    mkdir -p "$trial/work" && cd "$trial/work" || exit
    while IFS=$tab read -r place source; do
        if [ -z "$source" ]; then
            mkdir -p "./$place" || exit
        elif [ ! -f "./$place" ]; then
            place=./$place
            mkdir -p "${place%/*}" && copy "$source" "$place" || exit
        fi
    done <"$scratch/layout"
    cd "$trial" && survey >"$scratch/restored"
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

# Python's and Finder's caches hold paths and dates, and are no result.
written() {
    open_folders
    cd "$trial" || exit
    changed | grep -v -e '/__pycache__/' -e '/\.DS_Store$' | head -n "$1" | while IFS= read -r name; do describe "$name"; done
}

newline='
'
case $1 in
lay) open_folders; rm -rf "$trial" && cat >"$scratch/layout" ;;
restore) restore ;;
written) written "$3" ;;
esac
