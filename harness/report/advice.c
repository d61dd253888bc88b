#include "report/advice.h"

#include "base/clock.h"
#include "base/json_write.h"
#include "base/phrase.h"
#include "base/version.h"
#include "render/formats.h"

#include <string.h>

// Removes the user's own processes from a raw reading. A bug report needs the layout of a process list, to
// debug the parser, but not the names of the programs that the user runs.
static const char *without_private_processes(Arena *a, const char *text) {
    Strings lines = split(a, text, '\n');
    Buffer b = {.arena = a};
    bool in_list = false;
    EACH (line, lines) {
        in_list = starts_with(*line, "-- ") ? equal(*line, "-- ps") : in_list;
        const char *holders = strstr(*line, " prevented by ");
        if (in_list && **line != '-' && !contains(*line, " /System/Library/"))
            continue;
        if (contains(*line, "\"IOUserClientCreator\""))
            holders = strchr(*line, ',');
        buffer_addf(&b, "%.*s\n", (int)(holders ? (size_t)(holders - *line) : strlen(*line)), *line);
    }
    return buffer_text(&b);
}

static const char *const labels[] = {
    [FINE] = "ok", [PENDING] = "warn", [WARNING] = "warn", [SHIM_FAULT] = "fail", [BLOCKER] = "fail"};

size_t advice_failures(const Preflight *p) {
    size_t failures = 0;
    EACH (advice, p->advice)
        failures += advice->severity >= SHIM_FAULT;
    return failures;
}

static void add_rows(Document *doc, Table *table, const Advice *advice) {
    Arena *a = doc->arena;
    Strings details = split(a, advice->detail, '\n');
    EACH (line, details)
        table_row(doc, table,
                  line == details.at ? STRINGS(labels[advice->severity], advice->label, *line)
                                     : STRINGS("", "", *line));
}

// The fixes are printed below the table, since wrapping in a cell would break the commands in them.
static void add_fixes(Document *doc, const Preflight *p) {
    EACH (advice, p->advice) {
        if (!advice->fix)
            continue;
        doc_text(doc, HEADING, "%s %s:", advice->severity == FINE ? "For the" : "To fix the", advice->label);
        doc_lines(doc, CODE, split(doc->arena, advice->fix, '\n'));
    }
}

Document advice_document(const Preflight *p, const char *plan, bool guest_examined) {
    Arena *a = p->arena;
    Json *root = new_object(a), *list = put_array(root, "findings");
    Document doc = {.arena = a, .json = root};
    Table *table = doc_table(&doc, "lll", STRINGS("Status", "Subject", "Finding"));
    EACH (advice, p->advice) {
        add_rows(&doc, table, advice);
        Json *object = put_object(list, NULL);
        put_text(object, "status", labels[advice->severity]);
        put_text(object, "subject", advice->label);
        put_text(object, "detail", advice->detail);
        put_text(object, "fix", advice->fix);
    }
    add_fixes(&doc, p);
    size_t failures = advice_failures(p);
    put_bool(root, "ok", !failures);
    if (failures)
        doc_banner(&doc, "fail",
                   format(a, "%zu thing%s to fix before `run %s`", failures, plural(failures), plan));
    else if (guest_examined)
        doc_banner(&doc, "ok", format(a, "nothing stands in the way of `run %s`", plan));
    else
        doc_banner(&doc, "warn",
                   format(a, "nothing here stands in the way of `run %s`, but no guest was examined", plan));
    return doc;
}

const char *advice_with_readings(const Preflight *p, const Document *doc) {
    Arena *a = p->arena;
    Buffer b = {.arena = a};
    buffer_addf(&b, "metalproof " METALPROOF_VERSION " doctor, %s\n\n%s", utc_time(a, clock_wall()),
                render(doc, "text"));
    EACH (raw, p->raw)
        buffer_addf(&b, "\n==== %s\n%s", raw->key, without_private_processes(a, raw->value));
    return b.data;
}
