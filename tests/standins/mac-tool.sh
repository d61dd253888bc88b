#!/bin/sh
# Stands in for each of macOS's tools, by the name it is called under. A file of that name in
# $STANDIN/$STANDIN_ROLE replaces the usual answer.
tool=${0##*/}
state=$STANDIN/$STANDIN_ROLE

answer() {
    name=$1
    shift
    if [ -f "$state/$name" ]; then cat "$state/$name"; else printf '%s\n' "$@"; fi
}

# NAME USUAL: sets $value to what that file holds, or else to the usual.
setting() {
    value=$2
    [ ! -f "$state/$1" ] || value=$(cat "$state/$1")
}

# In hundredths of a second.
read -r now _ </proc/uptime
now=${now%.*}${now#*.}

# PID PERCENT PATH: a line of ps for a process that has always used that much of a core.
process() {
    used=$((now * $2 / 100))
    printf '%9d 1 %d:%02d.%02d %s\n' "$1" $((used / 6000)) $((used / 100 % 60)) $((used % 100)) "$3"
}

# Prints "PID ROLE NANOSECONDS" for each living process that metal.py's use_gpu has announced.
gpu_users() {
    for client in "$STANDIN"/gpu/*; do
        [ ! -f "$client" ] || [ ! -d "/proc/${client##*/}" ] || echo "${client##*/} $(cat "$client")"
    done
}

# A guest's process has a GPU task of its own on the host. A host's process is there itself, with its ancestors.
gpu_processes() {
    gpu_users | while read -r pid role _; do
        [ "$role" = host ] || echo "$((pid + 5000000)) 1 0:00.01 /System/Library/P.xpc/com.apple.gpusw.ParavirtualizedGraphicsGPUTask"
        while [ "$role" = host ] && [ "${pid:-0}" -gt 1 ]; do
            parent=$(sed -n 's/^PPid:\t//p' "/proc/$pid/status" 2>/dev/null)
            echo "$pid $parent 0:00.01 /usr/local/bin/work"
            pid=$parent
        done
    done
}

if [ "$STANDIN_ROLE" = guest ]; then
    model=VirtualMac2,1 chip='Apple M1 Ultra (Virtual)' cores=8 memory=17179869184 vm=1 version=26.5.2 build=25F84
else
    model=Mac13,2 chip='Apple M1 Ultra' cores=20 memory=137438953472 vm=0 version=26.6.1 build=25G76
fi

case "$tool $*" in
'uname -s') echo Darwin ;;
uname*) echo "Privates-$STANDIN_ROLE-Mac.local" ;;
sw_vers*) answer sw_vers 'ProductName:		macOS' "ProductVersion:		$version" "BuildVersion:		$build" ;;
sysctl*boottime)
    setting booted 1
    echo "kern.boottime: { sec = $value, usec = 0 } Thu Jan  1 00:00:01 1970"
    ;;
sysctl*hw.model*)
    answer hardware "hw.model: $model" "hw.memsize: $memory" "hw.ncpu: $cores" "machdep.cpu.brand_string: $chip" \
        "kern.hv_vmm_present: $vm" 'hw.perflevel0.name: Standard' "hw.perflevel0.physicalcpu: $cores"
    ;;
sysctl*)
    setting free-percent 97
    answer sysctl 'vm.swapusage: total = 0.00M  used = 0.00M  free = 0.00M  (encrypted)' \
        "kern.memorystatus_level: $value" 'kern.memorystatus_vm_pressure_level: 1' 'kern.waketime: { sec = 0, usec = 0 }'
    ;;
vm_stat*)
    # Kills the shell that takes the reading: always, or once if the file is empty.
    if [ -f "$state/fatal" ]; then
        [ -s "$state/fatal" ] || rm "$state/fatal"
        kill -s KILL "$PPID"
    fi
    answer vm_stat 'Mach Virtual Memory Statistics: (page size of 16384 bytes)' "Pages free:   $((memory / 32768))." \
        'Pages occupied by compressor:   0.' 'Swapins:   0.' 'Swapouts:   0.'
    ;;
'ps -o pri='*) answer priority 31 ;;
'ps -A'*)
    [ ! -f "$state/frozen" ] || { rm "$state/frozen" && sleep 22; }
    process 1000001 1 /System/Library/PrivateFrameworks/SkyLight.framework/Resources/WindowServer
    setting load 0
    process 1000002 "$value" '/Applications/Private Diary.app/Contents/MacOS/Private Diary'
    # Each line is "FROM TO", in hundredths of a second since this machine's boot: a burst that takes three cores.
    [ ! -f "$state/bursts" ] || awk -v now="$now" '$1 < now { used += 3 * (($2 < now ? $2 : now) - $1) }
        END { printf "1000004 1 0:%.2f /usr/libexec/mds_stores\n", used / 100 }' "$state/bursts"
    setting vm-load 60
    # The guest's own process is gone once a manager has stopped it.
    [ "$vm" = 1 ] || [ -f "$STANDIN/vm/stopped" ] || process 1000003 "$value" /System/Library/V.framework/com.apple.Virtualization.VirtualMachine
    setting other-vm-load ''
    [ -z "$value" ] || process 1000005 "$value" /System/Library/V.framework/com.apple.Virtualization.VirtualMachine
    [ "$vm" = 1 ] || gpu_processes
    # A real process that a test wants seen.
    [ ! -f "$state/pid" ] || awk '{ printf "%d %d 0:%.2f hog\n", $1, $4, ($14 + $15) / 100 }' "/proc/$(cat "$state/pid")/stat"
    ;;
ps*) exec /bin/ps "$@" ;;
ioreg*AGXDeviceUserClient)
    gpu_users | while read -r pid role time; do
        [ "$role" = host ] || pid=$((pid + 5000000))
        printf '+-o AGXDeviceUserClient\n"IOUserClientCreator" = "pid %d, com.apple.gpusw."\n"AppUsage" = ({"accumulatedGPUTime"=%d})\n' "$pid" "$time"
    done
    [ ! -f "$state/gpu-load" ] || printf '+-o AGXDeviceUserClient\n"IOUserClientCreator" = "pid 9, Private Game"\n"AppUsage" = ({"accumulatedGPUTime"=%d00000})\n' $((now * $(cat "$state/gpu-load")))
    ;;
ioreg*)
    # The counter reads each line of this file in turn, for ever.
    counter=3
    if [ -f "$state/counter" ]; then
        counter=$(head -n 1 "$state/counter")
        { tail -n +2 "$state/counter" && echo "$counter"; } >"$state/turned" && mv "$state/turned" "$state/counter"
    fi
    setting gpu-load 0
    [ "$vm" = 1 ] || answer ioreg '"gpu-core-count" = 48' '"SerialNumber" = "C02PRIVATE99"' \
        "\"PerformanceStatistics\" = {\"Device Utilization %\"=$counter,\"Renderer Utilization %\"=$value,\"Tiler Utilization %\"=$value}"
    ;;
notifyutil*) setting heat 0 && echo "com.apple.system.thermalpressurelevel $value" ;;
'pmset -g batt') answer batt "Now drawing from 'AC Power'" ;;
'pmset -g') answer power 'Currently in use:' ' sleep 1 (sleep prevented by Private Diary)' ' lowpowermode 0' ;;
csrutil*) answer csrutil 'System Integrity Protection status: enabled.' ;;
defaults*) answer defaults 1 ;;
'codesign -dv'*) answer codesign 'CodeDirectory v=20400 size=1 flags=0x20002(adhoc,linker-signed)' >&2 ;;
codesign*) answer entitlements '' ;;
xattr*) answer xattr 'xattr: No such xattr: com.apple.quarantine' ;;
caffeinate*)
    echo "$*" >>"$state/caffeinated"
    exec cat
    ;;
esac
