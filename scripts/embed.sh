#!/bin/sh
# Prints the C file behind base/embedded.h, holding each file named, and behind judge/stamp.h.
set -eu

echo '#include "base/embedded.h"'
echo '#include "judge/stamp.h"'
echo '#include <string.h>'
stamp=$(find harness -name '*.[ch]' -o -name '*.def' | LC_ALL=C sort | xargs cat | cksum | tr ' ' -)
echo "const char judge_stamp[] = \"$stamp\";"
echo 'const char *embedded(const char *path) {'
for file in "$@"; do
    echo "    if (strcmp(path, \"$file\") == 0) {"
    echo '        static const unsigned char text[] = {'
    od -An -v -tu1 "$file" | sed 's/\([0-9][0-9]*\)/\1,/g'
    echo '        0};'
    echo '        return (const char *)text;'
    echo '    }'
done
echo '    return NULL;'
echo '}'
