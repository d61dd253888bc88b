# shellcheck shell=sh disable=SC2154
# prepare ID [owned] | clean SCRATCH ROOT | awake | build PATH PROGRAM SCORER | which NAME [as-typed] | inspect FILE
# | installed PATH NAME | missing-libraries FILE | existing FILE... | size FILE | shim-log FILE OFFSET

# Ends the process that a cut connection left behind, known by its process id and its token together.
end_leftover() {
    [ -f "$1/running" ] && read -r pid token <"$1/running" || return 0
    case $(ps -ww -o args= -p "$pid" 2>/dev/null) in *"${token:-no token}"*) kill -s KILL -- "-$pid" ;; esac
}

# A command may leave folders that can't be written to.
remove() {
    rm -rf "$1" 2>/dev/null || { chmod -R u+rwX "$1" && rm -rf "$1"; }
}

clear_away() {
    # shellcheck disable=SC3067 # -O is in every sh that macOS and Debian ship
    [ -d "$1" ] && [ ! -L "$1" ] && [ -O "$1" ] || return 0
    end_leftover "$1"
    remove "$1"
}

# A run's scratch has the same name each time. Any other has an owner: our parent, which is the harness or its
# connection's sshd. Once that is gone, so is the need for the folder.
# It lies in /var/tmp, since each night macOS deletes the files in /tmp that are three days old, even under a server.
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

in_home() {
    case $1 in
    /*) path=$1 ;;
    \~/*) path=$HOME/${1#??} ;;
    *) path=$PWD/$1 ;;
    esac
}

# Prints "NAME<tab>PATH[<tab>LINK]" for each file that exists, under a prefix.
list() {
    prefix=$1
    shift
    for file; do
        [ -f "$file" ] || continue
        link=
        [ ! -L "$file" ] || link=$(readlink "$file")
        case $link in */*) link= ;; esac
        printf '%s\t%s\t%s\n' "$prefix${file##*/}" "$file" "$link"
    done
}

libraries() {
    list "$1" "$2"/libllama*.so* "$2"/libggml*.so* "$2"/libmtmd*.so* "$2"/libllama*.dylib "$2"/libggml*.dylib "$2"/libmtmd*.dylib
}

prefix_libraries() {
    for lib in "$1"/lib "$1"/lib64 "$1"/lib/*-linux-gnu "$1"/lib/*-linux-gnu/llama "$1"/lib/ggml; do
        libraries "${lib#"$1"/}/" "$lib"
    done
    # Homebrew keeps ggml, and so the kernels, in a formula of its own.
    case $1 in */Cellar/*)
        libraries ggml/lib/ "${1%/Cellar/*}/opt/ggml/lib"
        libraries ggml/libexec/ "${1%/Cellar/*}/opt/ggml/libexec"
        ;;
    esac
}

# Sets $folder to where $path lies once every link is followed.
find_real_folder() {
    real=$path
    while [ -L "$real" ]; do
        link=$(readlink "$real")
        case $link in /*) real=$link ;; *) real=${real%/*}/$link ;; esac
    done
    folder=$(cd -P "${real%/*}" && pwd) || exit
}

# An installed program, then its kernels and helpers, in each layout that a release, Homebrew or an app has.
installed() {
    path=$1
    [ -f "$path" ] || return 0
    find_real_folder
    printf '%s\t%s\n' "$2" "$path"
    case $folder in */bin) ;; *) libraries '' "$folder" && list '' "$folder/llama-server" ;; esac
    for lib in "$folder/../lib/$2" "$folder/../libexec/lib/$2" "$folder/lib/$2"; do
        [ -d "$lib" ] || continue
        find -L "$lib/." -type f | sort | while IFS= read -r file; do printf 'lib/%s\t%s\n' "${file#"$lib/./"}" "$file"; done
        list libexec/ "$folder/../libexec/$2"
        return
    done
}

# The libraries that a Linux program names and this machine lacks.
missing_libraries() {
    ! command -v ldd >/dev/null || ldd "$1" 2>/dev/null | sed -n 's/^[[:space:]]*\(.*\) => not found.*/\1/p'
}

# The program comes first, then its scorer, then the libraries.
build() {
    in_home "$1"
    if [ -d "$path" ]; then
        [ -f "$path/$2" ] || [ ! -d "$path/bin" ] || path=$path/bin
        path=$path/$2
    elif [ "$2" != llama-bench ] && [ -f "$path" ]; then
        path=${path%/*}/$2
    fi
    [ -f "$path" ] && [ -x "$path" ] || return 0
    find_real_folder
    bin=
    found=$(libraries '' "$folder")
    if [ -n "$found" ]; then
        found=$(list '' "$folder"/*.dylib "$folder"/*.so "$folder"/*.so.* "$folder"/*.metal "$folder"/*.metallib)
    elif [ "${folder##*/}" = bin ]; then
        found=$(prefix_libraries "${folder%/*}")
        [ -z "$found" ] || bin=bin/
    fi
    printf '%s\t%s\n' "$bin$2" "$path"
    for scorer in "${path%/*}/$3" "$folder/$3"; do
        [ -f "$scorer" ] && printf '%s\t%s\n' "$bin$3" "$scorer" && break
    done
    printf '%s\n' "$found"
}

# NAME [as-typed]. With the second word, the trial inherits this PATH, so its order holds.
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
build) build "$2" "$3" "$4" ;;
installed) installed "$2" "$3" ;;
missing-libraries) missing_libraries "$2" ;;
existing) shift && for file; do [ ! -f "$file" ] || printf '%s\n' "$file"; done ;;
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
