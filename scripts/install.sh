#!/bin/sh
# scripts/install.sh install HARNESS SHIM-FILE... | uninstall. PREFIX and DESTDIR come from the environment.
set -eu
prefix=${PREFIX:-/usr/local}
# zsh leaves the tilde in PREFIX=~/.local as it is.
case $prefix in \~ | \~/*) prefix=$HOME${prefix#?} ;; esac
root=${DESTDIR:-}$prefix
manual=share/man/man1/metalproof.1
bash=share/bash-completion/completions/metalproof
zsh=share/zsh/site-functions/_metalproof
fish=share/fish/vendor_completions.d/metalproof.fish

# MODE PATH, from stdin. Renamed into place, since overwriting signed code can crash it.
place() {
    mkdir -p "$(dirname "$root/$2")"
    cat >"$root/$2.new"
    chmod "$1" "$root/$2.new"
    mv -f "$root/$2.new" "$root/$2"
}

case $1 in
install)
    harness=$2
    shift 2
    place 755 bin/metalproof <"$harness"
    for file; do
        place 755 "lib/metalproof/${file##*/}" <"$file"
    done
    # What `make cross` built, for driving a Mac from here.
    for file in metalproof-shim.dylib metalproof-probe; do
        [ ! -f "${harness%/*}/macos/$file" ] || place 755 "lib/metalproof/macos/$file" <"${harness%/*}/macos/$file"
    done
    "$harness" manual | place 644 "$manual"
    "$harness" completions bash | place 644 "$bash"
    "$harness" completions zsh | place 644 "$zsh"
    "$harness" completions fish | place 644 "$fish"
    echo "installed in $root"
    ;;
uninstall)
    [ -e "$root/bin/metalproof" ] || echo "there is no bin/metalproof in $root; check PREFIX" >&2
    for file in bin/metalproof "$manual" "$bash" "$zsh" "$fish"; do
        rm -f "$root/$file"
    done
    rm -rf "$root/lib/metalproof"
    ;;
esac
