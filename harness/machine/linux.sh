# shellcheck shell=sh
# Prints a Linux machine's description, or one reading for each line of stdin. linux.c parses the output.
# Usage: describe|read guest|host
describe() {
    section system grep -h -m 1 -E '^(PRETTY_NAME=|model name|MemTotal:)' /etc/os-release /proc/cpuinfo /proc/meminfo
    section flags grep -c -w hypervisor /proc/cpuinfo
    section cores getconf _NPROCESSORS_ONLN
    section kernel uname -r
    section architecture uname -m
}

first_line() {
    [ -r "$1" ] && read -r value <"$1"
} 2>/dev/null

show() {
    first_line "$2" && echo "$1: $value"
}

reading() {
    grep -hs -E '^(Mem(Total|Available):|Swap(Total|Free):|Zswap:|pswp|cpu |some )' \
        /proc/meminfo /proc/vmstat /proc/stat /proc/pressure/memory
    section pagesize echo "${pagesize:=$(getconf PAGESIZE)}"
    [ "$1" = host ] || return 0
    for file in /sys/class/drm/card?/device/gpu_busy_percent; do show gpu "$file"; done
    for file in /sys/class/power_supply/BAT*/status; do show battery "$file"; done
    for device in /sys/class/thermal/cooling_device*; do
        first_line "$device/type" && case $value in *Processor* | *cpufreq*) show cooling "$device/cur_state" ;; esac
    done
    show profile /sys/firmware/acpi/platform_profile
}

pagesize=
case $1 in
describe) describe || : ;;
read) each_line reading "$2" ;;
esac
