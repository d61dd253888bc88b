#include "collect/import.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/version.h"
#include "bundle/manifest.h"
#include "engine/capture.h"
#include "engine/engine.h"
#include "engine/logs.h"
#include "engine/plan_reading.h"

#include <math.h>
#include <string.h>

static bool unusable(const char *path, const char *text, Error *err) {
    const char *what =
        contains(text, "t/s") && contains(text, "|") ? "is a Markdown table, which has means but no samples"
        : contains(text, "avg_ts") && !contains(text, "{") ? "is CSV or SQL, which has means but no samples"
                                                           : "holds no benchmark results with samples";
    return FAIL(err, STATUS_INPUT,
                "%s %s. Run the benchmark again as: llama-bench -m MODEL -r 10 -o json >result.json "
                "2>result.stderr, or with mlx_lm.benchmark",
                path, what);
}

// The names that a result file's log might have. For result.json they are result.stderr and
// result.json.stderr, and likewise for the other endings.
static Strings log_names(Arena *a, const char *path) {
    const char *dot = strrchr(base_name(path), '.');
    Strings endings = STRINGS(".stderr", ".stderr.log", ".stderr.txt", ".err", ".log"), names = {0};
    EACH (ending, endings) {
        if (dot)
            PUSH(a, names, format(a, "%.*s%s", (int)(dot - path), path, *ending));
        PUSH(a, names, format(a, "%s%s", path, *ending));
    }
    return names;
}

static bool read_log_beside(Arena *a, const char *path, const char **log, Error *err) {
    Strings candidates = log_names(a, path);
    EACH (candidate, candidates) {
        const char *text;
        if (!is_file(*candidate) || equal(*candidate, path))
            continue;
        if (!read_text(a, *candidate, 2 * MIB, &text, err))
            return false;
        *log = format(a, "%s%s", or_else(*log, ""), text);
        break;
    }
    // Text such as a title or a shell prompt above the JSON is not a log. Kept as one, it would seem to show
    // that the shim did not load.
    ShimLog shim = shim_log_read(a, *log);
    if (!contains(*log, "ggml_") && !metal_log_read(a, *log).out_of_memory && !shim.loaded &&
        !shim.stayed_stock)
        *log = NULL;
    return true;
}

static bool repeats_a_row(const Output *output) {
    EACH (row, output->rows)
        for (const Row *earlier = output->rows.at; earlier < row; earlier++)
            if (equal(earlier->workload, row->workload))
                return true;
    return false;
}

// Refuses a file that can't be parsed. That is bad input, and must not be judged as a failed benchmark.
static bool check_understood(Arena *a, const char *path, const Engine *engine, const Process *process,
                             size_t lists, Error *err) {
    Output output = engine_read(a, &(Plan){.engine = engine, .imported = true},
                                &(RawOutput){.out = process->out, .group = -1});
    if (output.problem && !output.inconsistent && !metal_log_read(a, process->err).gpu_error)
        return FAIL(err, STATUS_INPUT,
                    "%s can't be imported: %s. Give one run of one model, as %s printed it", path,
                    output.problem, engine->name);
    // A repeated row usually means that the file holds several processes. But one process also repeats a row
    // if given a list such as -n 32,32,32, and then the file has a single JSON array.
    if ((repeats_a_row(&output) && !(lists == 1 && *process->out == '[')) ||
        log_has_several_processes(process->err) || (lists > 1 && process->err))
        return FAIL(
            err, STATUS_INPUT,
            "%s or its log holds the output of several processes, and each must be checked against its own "
            "log. Save each benchmark's output and log in files of their own, with > instead of >>",
            path);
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
    size_t lists;
    bool whole = split_capture(a, text, &process.out, &process.err, &lists);
    bool is_plain = !contains(process.out, "{") && !contains(process.err, "{");
    if (is_plain)
        process.out = or_else(process.err, text);
    if (!read_log_beside(a, path, &process.err, err))
        return false;
    const Engine *own = engine_recognising(process.out);
    if ((!own || !whole) && metal_log_read(a, process.err).out_of_memory)
        return FAIL(err, STATUS_INPUT,
                    "%s holds no complete result, and its log says that the GPU ran out of memory. Run the "
                    "benchmark again with a smaller model, batch or context",
                    path);
    if (!own)
        return unusable(path, text, err);
    if (!whole && !is_plain)
        return FAIL(err, STATUS_INPUT,
                    "%s is cut short or not valid JSON; import the file unedited, or run the benchmark again",
                    path);
    if (*engine && own != *engine)
        return FAIL(err, STATUS_INPUT,
                    "%s was printed by %s, but the files before it by %s; import them separately", path,
                    own->name, (*engine)->name);
    *engine = own;
    EACH (other, record->trials)
        if (equal(other->out, process.out) && equal(other->arm, process.arm))
            return FAIL(err, STATUS_INPUT, "%s repeats another %s file; give each run once", path,
                        process.arm);
    if (!process.err)
        inform("warning: the benchmark's stderr is not in %s or beside it (tried %s). Without that log, the "
               "GPU and the shim can't be checked",
               path, join(a, log_names(a, base_name(path)), ", "));
    if (!check_understood(a, path, own, &process, lists, err))
        return false;
    PUSH(a, record->trials, process);
    return true;
}

bool import_files(Arena *a, const Strings files[CORE_ARM_COUNT], Record *record, Error *err) {
    *record = (Record){.format = BUNDLE_FORMAT,
                       .tool = "metalproof " METALPROOF_VERSION,
                       .began = clock_wall(),
                       .imported = true,
                       .copying_seconds = NAN};
    const Engine *engine = NULL;
    Json *source = new_object(a), *arms = put_array(source, "arms");
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
        if (files[role].count > MAX_ROUNDS)
            return FAIL(err, STATUS_INPUT, "--stock, --unlocked and --host each take at most %d files",
                        MAX_ROUNDS);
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
    record->plan = (Plan){.source = source, .name = "import", .engine = engine, .imported = true};
    Output first = engine_read(a, &record->plan, &(RawOutput){.out = record->trials.at[0].out, .group = -1});
    put_text(source, "title", printable(a, or_else(first.model_label, "Imported results")));
    JsonReader r = {.arena = a, .name = "in the imported files", .err = err};
    plan_read(&r, source, &plan_defaults, true, &record->plan);
    return !r.failed;
}
