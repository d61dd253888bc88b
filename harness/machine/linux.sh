# shellcheck shell=sh
# describe|read guest|host
show() {
    [ -r "$2" ] && read -r value <"$2" && echo "$1: $value"
} 2>/dev/null

case $1 in
describe)
    section system grep -h -m 1 -E '^(PRETTY_NAME=|model name|MemTotal:)' /etc/os-release /proc/cpuinfo /proc/meminfo
    section flags grep -c -w hypervisor /proc/cpuinfo
    section cores getconf _NPROCESSORS_ONLN
    section kernel uname -r
    section architecture uname -m
    ;;
read)
    grep -hs -E '^(Mem(Total|Available):|Swap(Total|Free):|Zswap:|pswp|cpu |some )' \
        /proc/meminfo /proc/vmstat /proc/stat /proc/pressure/memory
    section pagesize getconf PAGESIZE
    if [ "$2" = host ]; then
        for file in /sys/class/drm/card?/device/gpu_busy_percent; do show gpu "$file"; done
        for file in /sys/class/power_supply/BAT*/status; do show battery "$file"; done
        for device in /sys/class/thermal/cooling_device*; do
            case $(show type "$device/type") in *Processor* | *cpufreq*) show cooling "$device/cur_state" ;; esac
        done
        show profile /sys/firmware/acpi/platform_profile
    fi
    ;;
esac
exit 0
