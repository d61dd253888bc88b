# shellcheck shell=sh
# missing-libraries FILE | existing FILE...

# The libraries that a Linux program names and this machine lacks.
missing_libraries() {
    ! command -v ldd >/dev/null || ldd "$1" 2>/dev/null | sed -n 's/^[[:space:]]*\(.*\) => not found.*/\1/p'
}

case $1 in
missing-libraries) missing_libraries "$2" ;;
existing) shift && for file; do [ ! -f "$file" ] || printf '%s\n' "$file"; done ;;
esac
exit 0
