#include "bundle/sums.h"

#include "base/encoding.h"
#include "base/path.h"
#include "base/sha256.h"

#include <stddef.h>
#include <string.h>

void sums_add(Arena *a, Contents *contents) {
    Buffer sums = {.arena = a};
    contents_sort(contents);
    EACH (entry, contents->entries)
        if (!among(entry->name, SUMS_NAME " " SIGNATURE_NAME))
            buffer_addf(&sums, "%s  %s\n", sha256(a, entry->bytes), entry->name);
    contents_set(a, contents, SUMS_NAME, buffer_bytes(&sums));
}

static bool check_line(Arena *a, const Contents *contents, const char *line, bool *listed, Error *err) {
    size_t digits = strcspn(line, " \t");
    const char *hash = sha256_parse(a, copy_n(a, line, digits)),
               *name = line + digits + strspn(line + digits, " \t");
    name += *name == '*';
    while (starts_with(name, "./"))
        name += 2;
    if (!hash || !stays_inside(name))
        return FAIL(err, STATUS_EVIDENCE,
                    SUMS_NAME " has a line that is malformed or leads out of the bundle: %.200s", line);
    if (is_litter(name))
        return true;

    const Bytes *bytes = contents_find(contents, name);
    // .gitattributes may be missing: `cp *` and zipping a CI artifact both drop it, and it holds no evidence.
    if (!bytes && equal(name, GIT_ATTRIBUTES_NAME))
        return true;
    if (!bytes)
        return FAIL(err, STATUS_EVIDENCE, "%.200s is missing", name);
    size_t index = (size_t)((const Entry *)(const void *)((const char *)bytes - offsetof(Entry, bytes)) -
                            contents->entries.at);
    if (listed[index])
        return FAIL(err, STATUS_EVIDENCE, SUMS_NAME " lists %s twice", name);
    listed[index] = true;
    return equal(sha256(a, *bytes), hash) ||
           FAIL(err, STATUS_EVIDENCE, "%s was changed: it does not match " SUMS_NAME "%s", name,
                contains(bytes->data, "\r\n") ? " (it has CRLF line ends; was it converted on the way?)"
                                              : "");
}

bool sums_check(Arena *a, const Contents *contents, Strings *unlisted, Error *err) {
    const Bytes *sums = contents_find(contents, SUMS_NAME);
    if (!sums)
        return FAIL(err, STATUS_EVIDENCE, SUMS_NAME " is missing");
    if (sums->size > 2 * MIB)
        return FAIL(err, STATUS_EVIDENCE, SUMS_NAME " is over the limit of 2 MiB");
    bool *listed = NEW(a, bool, contents->entries.count);
    Strings lines = split(a, normalized(a, *sums), '\n');
    EACH (line, lines) {
        const char *bare = rest_of_line(a, *line);
        if (*bare && *bare != '#' && !check_line(a, contents, bare, listed, err))
            return false;
    }
    *unlisted = (Strings){0};
    EACH (entry, contents->entries)
        if (!listed[entry - contents->entries.at] && !equal(entry->name, SUMS_NAME) &&
            !equal(entry->name, SIGNATURE_NAME))
            PUSH(a, *unlisted, entry->name);
    return true;
}
