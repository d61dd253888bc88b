#include "bundle/contents.h"

#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool is_litter(const char *name) {
    const char *base = base_name(name);
    bool finder = equal(base, ".DS_Store") || starts_with(base, "._") || equal(base, "Icon\r");
    bool explorer = strcasecmp(base, "Thumbs.db") == 0 || strcasecmp(base, "desktop.ini") == 0 ||
                    ends_with(base, ":Zone.Identifier");
    bool vim = *base == '.' && (ends_with(base, ".swp") || ends_with(base, ".swo"));
    bool emacs = ends_with(base, "~") || starts_with(base, ".#") || (*base == '#' && ends_with(base, "#"));
    bool office = starts_with(base, "~$") || starts_with(base, ".~lock.");
    return finder || explorer || vim || emacs || office;
}

bool contents_admit(const Contents *contents, const char *name, size_t size, Error *err) {
    if (!stays_inside(name) || strlen(name) > BUNDLE_MAX_NAME)
        return FAIL(err, STATUS_EVIDENCE, "the name \"%.200s\" is too long or leads out of the bundle", name);
    if (contents->entries.count == BUNDLE_MAX_FILES || size > BUNDLE_MAX_BYTES - contents->total)
        return FAIL(err, STATUS_EVIDENCE, "%s takes the bundle over the limit of %d files or %zu MiB", name,
                    BUNDLE_MAX_FILES, BUNDLE_MAX_BYTES / MIB);
    return true;
}

void contents_add(Arena *a, Contents *contents, const char *name, Bytes bytes) {
    PUSH(a, contents->entries, (Entry){name, bytes});
    contents->total += bytes.size;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

void contents_sort(Contents *contents) {
    if (contents->entries.at)
        qsort(contents->entries.at, contents->entries.count, sizeof(Entry), by_name);
}

const Bytes *contents_find(const Contents *contents, const char *name) {
    const Entry *found = contents->entries.count ? bsearch(&(Entry){.name = name}, contents->entries.at,
                                                           contents->entries.count, sizeof(Entry), by_name)
                                                 : NULL;
    return found ? &found->bytes : NULL;
}

void contents_set(Arena *a, Contents *contents, const char *name, Bytes bytes) {
    Bytes *present = (Bytes *)contents_find(contents, name);
    if (present) {
        contents->total += bytes.size - present->size;
        *present = bytes;
        return;
    }
    contents_add(a, contents, name, bytes);
    contents_sort(contents);
}
