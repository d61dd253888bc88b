#include "machine/section.h"

#include "base/text.h"

#include <string.h>

const char *section(Arena *a, const char *text, const char *name) {
    const char *heading = format(a, "\n-- %s\n", name);
    const char *start = starts_with(text, heading + 1) ? text + strlen(heading + 1) : after(text, heading);
    if (!start)
        return NULL;
    const char *end = strstr(start - 1, "\n-- ");
    return copy_n(a, start, end ? (size_t)(end + 1 - start) : strlen(start));
}
