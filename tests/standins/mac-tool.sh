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

if [ "$STANDIN_ROLE" = guest ]; then
    model=VirtualMac2,1 chip='Apple M1 Ultra (Virtual)' cores=8 memory=17179869184 vm=1 version=26.5.2 build=25F84
else
    model=Mac13,2 chip='Apple M1 Ultra' cores=20 memory=137438953472 vm=0 version=26.6.1 build=25G76
fi

case "$tool $*" in
'uname -s') echo Darwin ;;
uname*) echo "Privates-$STANDIN_ROLE-Mac.local" ;;
sw_vers*) answer sw_vers 'ProductName:		macOS' "ProductVersion:		$version" "BuildVersion:		$build" ;;
sysctl*hw.model*)
    answer hardware "hw.model: $model" "hw.memsize: $memory" "hw.ncpu: $cores" "machdep.cpu.brand_string: $chip" \
        "kern.hv_vmm_present: $vm" 'hw.perflevel0.name: Standard' "hw.perflevel0.physicalcpu: $cores"
    ;;
sysctl*)
    answer sysctl 'vm.swapusage: total = 0.00M  used = 0.00M  free = 0.00M  (encrypted)' \
        'kern.memorystatus_level: 97' 'kern.memorystatus_vm_pressure_level: 1' 'kern.waketime: { sec = 0, usec = 0 }'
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
    answer ps '  1000001     1  6.1  90000 /System/Library/PrivateFrameworks/SkyLight.framework/Resources/WindowServer' \
        '  1000002     1  1.3  50000 /Applications/Private Diary.app/Contents/MacOS/Private Diary'
    [ "$vm" = 1 ] || echo '  1000003     1 412.0 900000 /System/Library/Frameworks/V.framework/com.apple.Virtualization.VirtualMachine'
    # Real processes that a test wants seen.
    [ ! -f "$state/pids" ] || /bin/ps -o pid=,ppid=,pcpu=,rss=,comm= -p "$(cat "$state/pids")"
    ;;
ps*) exec /bin/ps "$@" ;;
ioreg*) [ "$vm" = 1 ] || answer ioreg '"PerformanceStatistics" = {"Device Utilization %"=3}' '"gpu-core-count" = 48' '"SerialNumber" = "C02PRIVATE99"' ;;
'pmset -g therm') answer therm 'Note: No thermal warning level has been recorded' ;;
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
