# shellcheck shell=sh disable=SC2154
# Small tasks that the harness runs on a machine, through machine_step in machines.h.
# Usage: prepare ID [owned] | clean SCRATCH ROOT | awake | which NAME [as-typed] | inspect FILE
#        | size FILE | shim-log FILE OFFSET

# Kills the process group that a lost connection left behind. Both the process id and the token must match,
# since an id can be reused.
end_leftover() {
    [ -f "$1/running" ] && read -r pid token <"$1/running" || return 0
    case $(ps -ww -o args= -p "$pid" 2>/dev/null) in *"${token:-no token}"*) kill -s KILL -- "-$pid" ;; esac
}

# Removes a tree, even if a user's command left read-only folders in it.
remove() {
    rm -rf "$1" 2>/dev/null || { chmod -R u+rwX "$1" && rm -rf "$1"; }
}

clear_away() {
    # shellcheck disable=SC3067 # -O is in every sh that macOS and Debian ship
    [ -d "$1" ] && [ ! -L "$1" ] && [ -O "$1" ] || return 0
    end_leftover "$1"
    remove "$1"
}

# Makes the scratch folder, and prints some facts about the machine. A run's scratch folder has the same name
# each time, so the next run clears it. The scratch folders of other commands record an owner: our parent
# process, which is the harness or the sshd of its connection. This function removes the folders whose owners
# have exited. Scratch folders lie in /var/tmp, since each night macOS deletes the files in /tmp that are
# three days old, even if a server is using them.
prepare() {
    for file in /var/tmp/metalproof-*/owner; do
        [ -f "$file" ] && read -r owner <"$file" && ! kill -0 "$owner" && clear_away "${file%/owner}"
    done 2>/dev/null
    scratch=/var/tmp/metalproof-$1
    clear_away "$scratch"
    mkdir -m 700 "$scratch" || exit
    [ -z "$2" ] || echo "$PPID" >"$scratch/owner"
    system=$(uname -s)
    case $system in
    Darwin) store=$HOME/Library/Caches/metalproof ;;
    *) store=${XDG_CACHE_HOME:-$HOME/.cache}/metalproof ;;
    esac
    printf '%s: %s\n' system "$system" scratch "$scratch" store "${METALPROOF_CACHE:-$store}" home "$HOME" \
        user "${USER:-$(id -un)}" hostname "$(uname -n)" inherited "${METALPROOF_INHERITED-}" free "$(free_kib "$HOME")"
}

# NAME [as-typed]. Prints the program's path. "as-typed" means that the trial inherits this PATH, so it is
# searched first, in its own order.
find_on_path() {
    folders=${2:+$PATH:}$(path_with_homebrew)
    set -f
    IFS=:
    for folder in $folders; do
        [ -f "$folder/$1" ] && [ -x "$folder/$1" ] && echo "$folder/$1" && return
    done
}

case $1 in
prepare) prepare "$2" "${3-}" ;;
clean) remove "$2" && remove "$3" ;;
size) [ ! -f "$2" ] || wc -c <"$2" | tr -d ' ' ;;
shim-log) for words in 'Enabled for' 'Staying stock' 'Loaded into'; do tail -c "+$(($3 + 1))" "$2" | grep -m 1 "$words"; done ;;
awake) exec caffeinate -i -s cat ;;
which)
    case $2 in
    */*) in_home "$2" ;;
    *) path=$(find_on_path "$2" "${3-}") ;;
    esac
    [ ! -f "$path" ] || [ ! -x "$path" ] || printf '%s\n' "$path"
    ;;
inspect)
    section header od -An -tx1 -N8 "$2"
    section codesign codesign -dv "$2"
    section entitlements codesign -d --entitlements - "$2"
    section quarantine xattr -p com.apple.quarantine "$2"
    ;;
esac
exit 0
