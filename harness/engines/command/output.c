// Reading a command's figures from what it printed, and its results from the list of what it wrote.
#include "engines/command/output.h"

#include "base/sha256.h"
#include "engines/command/layout.h"
#include "plan/pattern.h"

#include <math.h>
#include <string.h>

const char *const figure_source_names[] = {
    [FROM_STDOUT] = "stdout", [FROM_STDERR] = "stderr", [FROM_WALL_TIME] = "wall"};

// Adds the numbers at a JSON path, such as "runs[*].timings.ms", to *samples. If the path ends at an array,
// each item is one sample.
static void follow(Arena *a, const Json *value, const char *path, Numbers *samples) {
    path += strspn(path, "$.[]");
    size_t size = strcspn(path, ".[]");
    const char *step = copy_n(a, path, size);
    const Json *item;
    if (cJSON_IsArray(value) && (!size || equal(step, "*"))) {
        cJSON_ArrayForEach (item, value)
            follow(a, item, path + size, samples);
    } else if (!size) {
        PUSH(a, *samples, cJSON_GetNumberValue(value));
    } else {
        bool index = cJSON_IsArray(value) && leading_number(step) < (double)JSON_MAX_VALUES;
        item = index ? cJSON_GetArrayItem(value, (int)fmax(-1, leading_number(step))) : member(value, step);
        if (item)
            follow(a, item, path + size, samples);
    }
}

static void read_json(Arena *a, const char *text, const char *path, Numbers *samples) {
    const char *json = text, *log;
    Arena scratch = {0};
    Numbers found = {0};
    if (!json_next(&scratch, &json) || json[strspn(json, " \t\n")])
        split_mixed_output(&scratch, text, &text, &log);
    for (const Json *value; found.count <= MAX_SAMPLES && (value = json_next(&scratch, &text));)
        follow(&scratch, value, path, &found);
    EACH (sample, found)
        PUSH(a, *samples, *sample);
    arena_free(&scratch);
}

static void read_pattern(Arena *a, const char *text, const char *pattern, Numbers *samples) {
    Strings matches = pattern_matches(a, pattern, text);
    EACH (match, matches)
        PUSH(a, *samples, whole_number(*match));
}

// If the file is under HOME, TMPDIR or a folder that one of the plan's variables names, returns that folder.
// Otherwise returns NULL. Programs leave caches and logs there, so such a file may not be a result.
static const char *aside_folder(Arena *a, const Plan *plan, const char *name) {
    Strings folders = {0};
    push_all(a, &folders, STRINGS("../own-home", "../tmp"));
    EACH (variable, plan->core[STOCK].env)
        PUSH(a, folders,
             without_suffix(a, variable->value + (starts_with(variable->value, "./") ? 2 : 0), "/"));
    EACH (folder, folders)
        if (starts_with(name, format(a, "%s/", *folder)))
            return *folder;
    return NULL;
}

// Each line of `written` is "SHA256 data|blank|zeros NAME". The first is stdout's.
static void read_results(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    Strings lines = split(a, printed->written, '\n');
    Buffer files = {.arena = a};
    bool any_data = false;
    if (!lines.count)
        output->unrecorded = "an earlier release did not record the files that it wrote";
    EACH (line, lines) {
        const char *hash = sha256_parse(a, copy_n(a, *line, strcspn(*line, " ")));
        const char *name = text_after(text_after(*line, " "), " ");
        if (!hash || !name || line - lines.at > MAX_WRITTEN_FILES) {
            output->unrecorded =
                format(a, "it wrote over %d files, or one that can't be read", MAX_WRITTEN_FILES);
            break;
        }
        bool has_data = starts_with(text_after(*line, " "), "data ");
        const char *aside = aside_folder(a, plan, name);
        if (aside)
            PUSH(a, output->leftovers,
                 (Leftover){.name = format(a, "the file %s", name), .sha256 = hash, .has_data = has_data});
        if (aside)
            continue;
        any_data |= has_data;
        if (starts_with(text_after(*line, " "), "zeros "))
            output->blank = format(a, "the file %s", name);
        if (line == lines.at) {
            PUSH(a, output->results, (Result){.name = "stdout", .text = printed->out, .sha256 = hash});
            continue;
        }
        PUSH(a, output->results, (Result){.name = format(a, "the file %s", name), .sha256 = hash});
        buffer_addf(&files, "%s %s\n", name, hash);
    }
    // Files are compared by name, so a missing or extra file would go unnoticed. To catch that, the list of
    // files is a result too.
    if (lines.count)
        PUSH(a, output->results, (Result){.name = "the list of written files", .text = buffer_text(&files)});
    else
        PUSH(a, output->results, (Result){.name = "stdout", .text = printed->out});
    output->is_empty = lines.count && !any_data;
}

void command_read_output(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    output->unpinned = command_layout(plan)->unpinned.count ? command_layout(plan)->unpinned.at[0] : NULL;
    output->has_real_home = command_layout(plan)->real_home;
    output->has_nightly_results = true;
    read_results(a, plan, printed, output);
    EACH (figure, plan->workloads) {
        Row row = {.workload = figure->name, .unit = figure->unit};
        const char *text = figure->from == FROM_STDERR ? or_else(printed->err, "") : printed->out;
        if (figure->json)
            read_json(a, text, figure->json, &row.samples);
        else if (figure->pattern)
            read_pattern(a, text, figure->pattern, &row.samples);
        else
            PUSH(a, row.samples, printed->seconds * (equal(figure->unit, "ms") ? 1000 : 1));
        if (!row.samples.count)
            output_problem(a, output, "%s has 0 samples: nothing on %s matches %s", figure->name,
                           figure_source_names[figure->from], or_else(figure->json, figure->pattern));
        PUSH(a, output->rows, row);
    }
}
