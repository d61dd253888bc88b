# shellcheck shell=sh disable=SC2154
# build PATH PROGRAM SCORER | installed PATH NAME
# Lists the files that make up a build of llama.cpp, or an installed program that brings its own copy of ggml.

# list PREFIX FILE... prints "NAME<tab>PATH[<tab>LINK]" for each FILE that exists. NAME is PREFIX followed by
# the base name of the file.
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

# Lists an installed program, and then its kernels and helpers. It knows the layouts of a release, of Homebrew
# and of an app.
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

case $1 in
build) build "$2" "$3" "$4" ;;
installed) installed "$2" "$3" ;;
esac
exit 0
