// Cua's three published folders have different columns in results.csv, so columns are recognised by name.
#include "verify/cua.h"

#include "base/csv.h"
#include "base/encoding.h"
#include "engine/capture.h"
#include "engine/engine.h"
#include "engine/logs.h"
#include "judge/stats.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    Role role;
    const char *engine;
    Row row;
} Source;
typedef LIST(Source) Sources;

static Role role_named_in(const char *name) {
    return contains(name, "stock") ? STOCK : contains(name, "host") ? HOST : UNLOCKED;
}

static Sources read_sources(Arena *a, const Contents *contents, Strings unlisted) {
    Sources sources = {0};
    EACH (entry, contents->entries) {
        if (!ends_with(entry->name, ".json") || entry->bytes.size > MIB || sources.count > 1000 ||
            has_string(unlisted, entry->name))
            continue;
        const char *text = normalized(a, entry->bytes);
        const Engine *engine = engine_recognising(text);
        const Bytes *log = contents_find(
            contents, format(a, "%.*s.stderr", (int)(strlen(entry->name) - strlen(".json")), entry->name));
        // Cua's first folder also has runs of an older shim, on which no published figure is based. They are
        // skipped.
        if (!engine || (log && shim_log_read(a, log->data).forbidden))
            continue;
        Output output = engine_read(a, &(Plan){.engine = engine, .imported = true},
                                    &(RawOutput){.out = text, .group = -1});
        EACH (row, output.rows)
            if (!output.problem)
                PUSH(a, sources, (Source){role_named_in(entry->name), engine->name, *row});
    }
    return sources;
}

static const char *const median_columns = "host_baremetal stock_guest safe_shim_guest unlocked_guest";

static Strings csv_fields(Arena *a, const char *line) {
    return csv_next_row(a, &line);
}

static bool prints_as(double value, const char *text) {
    const char *decimals = text_after(text, ".");
    return *text && !text[strspn(text, "0123456789.")] &&
           fabs(value - leading_number(text)) <= 0.500001 * pow(10, decimals ? -(double)strlen(decimals) : 0);
}

// Finds the raw result with that arm, metric and median. Its engine must be the one that the CSV line
// mentions, which is matched by the first word of the engine's name, as in "llama.cpp" or "MLX-LM".
static const Source *source_for(Arena *a, Sources sources, const char *line, const char *metric, Role role,
                                const char *median_text) {
    EACH (source, sources) {
        const char *runtime = copy_n(a, source->engine, strcspn(source->engine, "-"));
        bool named = false;
        for (const char *at = line; *at; at++)
            named |= strncasecmp(at, runtime, strlen(runtime)) == 0 && at[strlen(runtime)] &&
                     strchr(".-", at[strlen(runtime)]) && !is_digit(at[strlen(runtime) + 1]);
        if (named && source->role == role && equal(source->row.workload, metric) &&
            prints_as(median(a, source->row.samples), median_text))
            return source;
    }
    return NULL;
}

static bool cell_holds(Arena *a, const char *column, const char *cell,
                       const Source *const found[CORE_ARM_COUNT]) {
    double medians[CORE_ARM_COUNT];
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
        medians[role] = found[role] ? median(a, found[role]->row.samples) : NAN;
    if (equal(column, "guest_ratio"))
        return prints_as(medians[UNLOCKED] / medians[STOCK], cell);
    if (equal(column, "shim_to_host_percent"))
        return prints_as(100 * medians[UNLOCKED] / medians[HOST], cell);

    const Source *source = found[role_named_in(column)];
    Numbers expected = source ? source->row.samples : (Numbers){0};
    if (ends_with(column, "_range")) {
        double *ends = NEW(a, double, 2);
        ends[0] = ends[1] = NAN;
        EACH (sample, expected) {
            ends[0] = fmin(ends[0], *sample);
            ends[1] = fmax(ends[1], *sample);
        }
        expected = (Numbers){ends, 2, 2};
    } else if (!ends_with(column, "_samples")) {
        return source && among(column, median_columns);
    }
    Strings parts = split(a, cell, ends_with(column, "_range") ? '-' : ';');
    bool holds = parts.count == expected.count;
    for (size_t i = 0; holds && i < parts.count; i++)
        holds = prints_as(expected.at[i], parts.at[i]);
    return holds;
}

static bool check_line(Arena *a, Sources sources, Strings columns, const char *line, size_t *figures,
                       Error *err) {
    Strings cells = csv_fields(a, line);
    if (cells.count != columns.count)
        return FAIL(err, STATUS_EVIDENCE, "results.csv has a row with %zu cells, not %zu", cells.count,
                    columns.count);
    const char *metric = "";
    const Source *found[CORE_ARM_COUNT] = {0};
    for (size_t i = 0; i < cells.count; i++)
        if (equal(columns.at[i], "metric"))
            metric = cells.at[i];
    for (size_t i = 0; i < cells.count; i++) {
        Role role = role_named_in(columns.at[i]);
        if (*cells.at[i] && among(columns.at[i], median_columns) &&
            !(found[role] = source_for(a, sources, line, metric, role, cells.at[i])))
            return FAIL(err, STATUS_EVIDENCE,
                        "results.csv gives %s as %s of %s, but no raw file of that arm has that median",
                        cells.at[i], columns.at[i], metric);
    }
    for (size_t i = 0; i < cells.count; i++) {
        if (!*cells.at[i] || among(columns.at[i], "runtime workload metric unit"))
            continue;
        if (!cell_holds(a, columns.at[i], cells.at[i], found))
            return FAIL(err, STATUS_EVIDENCE, "results.csv gives %s as %s of %s, which the raw samples don't",
                        cells.at[i], columns.at[i], metric);
        ++*figures;
    }
    return true;
}

bool cua_check(Arena *a, const Contents *contents, Strings unlisted, size_t *figures, Error *err) {
    const Bytes *results = contents_find(contents, "results.csv");
    if (!results || results->size > MIB / 16)
        return FAIL(
            err, STATUS_EVIDENCE,
            "manifest.json is missing, and there is no results.csv of at most 64 KiB as in Cua's folders");
    Sources sources = read_sources(a, contents, unlisted);
    Strings lines = split(a, normalized(a, *results), '\n'), columns = {0};
    *figures = 0;
    EACH (line, lines) {
        if (!(*line)[strspn(*line, " \t,")])
            continue;
        if (!columns.count)
            columns = csv_fields(a, *line);
        else if (!has_string(columns, "metric"))
            return FAIL(err, STATUS_EVIDENCE, "manifest.json is missing");
        else if (!check_line(a, sources, columns, *line, figures, err))
            return false;
    }
    return *figures || FAIL(err, STATUS_EVIDENCE, "results.csv has no figures");
}
