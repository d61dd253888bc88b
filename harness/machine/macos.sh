# shellcheck shell=sh
# Prints a Mac's description, or one reading for each line of stdin. macos.c parses the output. No tool used
# here needs sudo or the developer tools.
# Usage: describe|read guest|host
describe() {
    section sw_vers sw_vers
    section sysctl sysctl -i hw.model hw.memsize hw.ncpu machdep.cpu.brand_string kern.hv_vmm_present \
        hw.nperflevels hw.perflevel0 hw.perflevel1 hw.perflevel2 hw.perflevel3
    section boot sysctl -i kern.boottime
    section now date +%s
    section csrutil csrutil status
    section priority ps -o pri= -p "$$"
    section console stat -f %u /dev/console
    section ioreg ioreg -r -d 1 -w 0 -c IOAccelerator
    [ "$1" = host ] || return 0
    section defaults defaults read com.apple.gpusw.ParavirtualizedGraphics ForceUnrestrictedDeviceFeatureLevel
    ioreg -r -d 1 -w 0 -c IOAccelerator 2>&1 | grep -q gpu-core-count ||
        section system_profiler system_profiler SPDisplaysDataType -json
}

# guest|host [brief]. A brief reading has only who uses the CPU and the GPU.
reading() {
    section self echo "$$"
    section ps ps -A -ww -o pid=,ppid=,time=,comm=
    [ "$1" != host ] || section 'gpu clients' ioreg -r -d 1 -w 0 -c AGXDeviceUserClient
    [ "$2" != brief ] || return 0
    section vm_stat vm_stat
    section sysctl sysctl -i vm.swapusage kern.memorystatus_level kern.memorystatus_vm_pressure_level kern.waketime
    [ "$1" = host ] || return 0
    section ioreg ioreg -r -d 1 -w 0 -c IOAccelerator
    section heat notifyutil -g com.apple.system.thermalpressurelevel
    section batt pmset -g batt
    section power pmset -g
}

case $1 in
describe) describe "$2" || : ;;
read) each_line reading "$2" ;;
esac
