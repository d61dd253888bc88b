#include "collect/import.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/json_write.h"
#include "base/version.h"
#include "bundle/manifest.h"
#include "engine/engine.h"
#include "engine/logs.h"
#include "engine/plans.h"

#include <math.h>
#include <string.h>

static bool unusable(const char *path, const char *text, Error *err) {
    const char *what =
        contains(text, "t/s") && contains(text, "|") ? "is a Markdown table, which has means but no samples"
        : contains(text, "avg_ts") && !contains(text, "{") ? "is CSV or SQL, which has means but no samples"
                                                           : "holds no benchmark results with samples";
    return FAIL(err, STATUS_INPUT,
                "%s %s. Run it again as: llama-bench -m MODEL -r 10 -o json >result.json 2>result.stderr",
                path, what);
}

// A file that was cut or mangled on the way is bad input, and no evidence against the run.
static bool check_json(const char *path, const char *json, Error *err) {
    while (*(json += strspn(json, " \t\n"))) {
        Arena tree = {0};
        bool whole = json_next(&tree, &json);
        arena_free(&tree);
        if (!whole)
            return FAIL(
                err, STATUS_INPUT,
                "%s is cut short or not valid JSON; import it as the benchmark wrote it, or run that again",
                path);
    }
    return true;
}

// result.stderr, or result.json.stderr.
static bool read_log_beside(Arena *a, const char *path, const char **log, Error *err) {
    const char *dot = strrchr(base_name(path), '.'), *text;
    Strings candidates =
        STRINGS(format(a, "%.*s.stderr", (int)(dot ? (size_t)(dot - path) : strlen(path)), path),
                format(a, "%s.stderr", path));
    EACH (candidate, candidates) {
        if (!is_file(*candidate) || equal(*candidate, path))
            continue;
        if (!read_text(a, *candidate, 2 * MIB, &text, err))
            return false;
        *log = format(a, "%s%s", or_else(*log, ""), text);
        break;
    }
    // A title or a shell prompt above the JSON is no log, and must not count as a log without the shim.
    if (*log && !contains(*log, "ggml_") && !shim_log_read(a, *log).loaded)
        *log = NULL;
    return true;
}

static bool import_file(Arena *a, Record *record, Role role, int number, const char *path,
                        const Engine **engine, Error *err) {
    const char *text;
    if (!read_text(a, path, 2 * MIB, &text, err))
        return false;
    Process process = {.id = format(a, "%s-%d", role_names[role], number),
                       .kind = KIND_TRIAL,
                       .arm = role_names[role],
                       .round = number,
                       .attempt = 1,
                       .group = -1,
                       .exit = -1,
                       .started = NAN,
                       .seconds = NAN,
                       .cpu_seconds = NAN,
                       .slept_seconds = NAN};
    split_mixed_output(a, text, &process.out, &process.err);
    const Engine *own = engine_recognising(process.out);
    if (!own)
        return unusable(path, text, err);
    if (*engine && own != *engine)
        return FAIL(err, STATUS_INPUT, "%s is from %s, and the files before it from %s; import them apart",
                    path, own->name, (*engine)->name);
    *engine = own;
    EACH (other, record->trials)
        if (equal(other->out, process.out) && equal(other->arm, process.arm))
            return FAIL(err, STATUS_INPUT, "%s repeats another %s file; give each run once", path,
                        process.arm);
    if (!check_json(path, process.out, err) || !read_log_beside(a, path, &process.err, err))
        return false;
    PUSH(a, record->trials, process);
    return true;
}

bool import_files(Arena *a, const Strings files[EXTRA], Record *record, Error *err) {
    *record = (Record){.format = BUNDLE_FORMAT,
                       .tool = "metalproof " METALPROOF_VERSION,
                       .began = clock_wall(),
                       .imported = true};
    const Engine *engine = NULL;
    Json *source = new_object(a), *arms = put_array(source, "arms");
    for (Role role = STOCK; role < EXTRA; role++) {
        if (files[role].count > MAX_ROUNDS)
            return FAIL(err, STATUS_INPUT, "an arm takes at most %d files", MAX_ROUNDS);
        if (files[role].count)
            put_text(arms, NULL, role_names[role]);
        for (size_t i = 0; i < files[role].count; i++)
            if (!import_file(a, record, role, (int)i + 1, files[role].at[i], &engine, err))
                return false;
    }
    if (!engine)
        return FAIL(err, STATUS_INPUT, "import needs files: give --stock, --unlocked or --host");
    put_text(source, "name", "import");
    put_text(source, "engine", engine->name);
    record->plan = (Plan){.source = source, .name = "import", .engine = engine->name};
    Output first = engine_read(a, &record->plan, &(Printed){.out = record->trials.at[0].out, .group = -1});
    put_text(source, "title", printable(a, or_else(first.model_label, "Imported results")));
    JsonReader r = {.arena = a, .name = "in the imported files", .err = err};
    plan_read(&r, source, &plan_defaults, true, &record->plan);
    return !r.failed;
}
