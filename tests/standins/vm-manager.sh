#!/bin/sh
# Stands in for lume and tart. The VM is "running" while $STANDIN/vm/running exists, and has an
# address from the third look on.
vm=$STANDIN/vm
echo "${0##*/} $*" >>"$vm/calls"
[ "$1" = --version ] && echo 0.5.3 && exit
# Tart throws a cut download away at every command but these two.
case "${0##*/} $1" in 'tart pull' | 'tart clone') ;; tart*) rm -rf "$HOME/.tart/tmp" ;; esac
# The one VM is called what this file says, and there is none if the file is empty.
name=private-vm
[ ! -f "$vm/name" ] || name=$(cat "$vm/name")
case $1 in
ls | list) echo "[${name:+{\"name\": \"$name\", \"Name\": \"$name\"\}}]" && exit ;;
pull | clone)
    echo "pulling $2"
    [ ! -f "$vm/pull" ] || sh "$vm/pull" || exit
    [ ! -f "$vm/offline" ] || exit 1
    [ -z "${3-}" ] || echo "$3" >"$vm/name"
    exit
    ;;
esac
# A test may give the answer to `get` itself.
[ "$1" = get ] && [ -f "$vm/get" ] && exec sh "$vm/get"
[ "$2" = "$name" ] || { echo "Error: Virtual machine not found: $2" >&2 && exit 1; }
if [ "$1 ${3-} ${4-}" = 'ip --wait 120' ]; then
    until [ -f "$vm/running" ]; do sleep 0.1; done
    printf '\n\n' >>"$vm/looks"
fi
state=stopped address=null ssh=null
if [ -f "$vm/running" ]; then
    state=running
    echo >>"$vm/looks"
    [ "$(wc -l <"$vm/looks")" -lt 3 ] || address='"127.0.0.1"' ssh=true
fi
case "${0##*/} $1" in
'lume get')
    echo '[2026-01-01T00:00:00Z] INFO: a log line on stdout'
    echo "[{\"status\": \"$state\", \"ipAddress\": $address, \"sshAvailable\": $ssh, \"locationName\": \"disk\", \"vncUrl\": \"vnc://:VNCSECRET@127.0.0.1:1\"}]"
    ;;
'tart get') echo "{\"State\": \"$state\"}" ;;
'tart ip') [ "$ssh" = true ] && echo 127.0.0.1 ;;
*' set') [ ! -f "$vm/locked" ] ;;
*' run')
    [ ! -f "$vm/boot" ] || sh "$vm/boot"
    [ ! -f "$vm/broken" ] || exit 1
    rm -f "$vm/stopped"
    : >"$vm/running"
    tries=0
    while [ -f "$vm/running" ] && [ $((tries += 1)) -lt 1200 ]; do sleep 0.1; done
    ;;
*' delete') [ "$state" = stopped ] && : >"$vm/name" ;;
*' stop') rm "$vm/running" "$vm/looks" && : >"$vm/stopped" ;;
esac
