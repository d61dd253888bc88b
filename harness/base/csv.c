#include "base/csv.h"

#include "base/encoding.h"

#include <math.h>
#include <string.h>

enum { MAX_FIELDS = 200 };

static void add_field(Buffer *b, const char *field) {
    field = printable(b->arena, field);
    // A spreadsheet would evaluate text that starts like a formula. A leading apostrophe prevents that.
    if (*field && strchr("=+-@\t", *field) && isnan(whole_number(field)))
        field = format(b->arena, "'%s", field);
    if (strpbrk(field, ",\"\n;"))
        field = format(b->arena, "\"%s\"", replace_all(b->arena, field, "\"", "\"\""));
    buffer_add(b, field);
}

void add_csv_row(Buffer *b, Strings fields) {
    EACH (field, fields) {
        add_field(b, or_else(*field, ""));
        buffer_add(b, field == &LAST(fields) ? "\n" : ",");
    }
}

const char *csv_number(Arena *a, double value) {
    if (isnan(value))
        return NULL;
    return value == floor(value) && fabs(value) < 1e15 ? format(a, "%lld", (long long)value)
                                                       : format(a, "%.10g", value);
}

static const char *unquoted(Arena *a, const char *field) {
    if (*field != '"' || !ends_with(field + 1, "\""))
        return field;
    return replace_all(a, copy_n(a, field + 1, strlen(field) - 2), "\"\"", "\"");
}

Strings csv_next_row(Arena *a, const char **text) {
    Strings fields = {0};
    for (bool more = true; more;) {
        const char *start = *text, *end = start;
        for (bool quoted = false; *end && (quoted || (*end != ',' && *end != '\n')); end++)
            quoted ^= *end == '"';
        if (fields.count < MAX_FIELDS)
            PUSH(a, fields, unquoted(a, trimmed(a, start, (size_t)(end - start))));
        more = *end == ',';
        *text = end + (*end != '\0');
    }
    return fields;
}
