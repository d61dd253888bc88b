// Any program. The plan gives its argv and says where each figure is read.
#include "engine/engine.h"

#include "plan/pattern.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const llama_prefix = "{llama}/";

static Needs needs(const Plan *plan) {
    const char *program = plan->command.at[0];
    if (starts_with(program, llama_prefix))
        return (Needs){.kind = BUILD_LLAMA_CPP, .program = program + strlen(llama_prefix)};
    return (Needs){.kind = BUILD_PROGRAM, .program = program};
}

// One pass, so that a path which looks like a placeholder stays a path.
static const char *fill(Arena *a, const char *word, const Tools *tools, int samples) {
    Buffer b = {.arena = a};
    for (const char *start = word; *word;) {
        bool opens = *word == '{' && (word == start || word[-1] != '$');
        const char *name = opens ? copy_n(a, word + 1, strcspn(word + 1, "}")) : "";
        const char *value = equal(name, "llama")     ? tools->folder
                            : equal(name, "samples") ? format(a, "%d", samples)
                                                     : pair_value(tools->files, name);
        if (value && word[1 + strlen(name)] == '}') {
            add(&b, value);
            word += strlen(name) + 2;
        } else {
            add_bytes(&b, word++, 1);
        }
    }
    return buffer_text(&b);
}

static bool command(Arena *a, const Plan *plan, const Tools *tools, int job, int samples, Strings *argv,
                    Error *err) {
    (void)job;
    (void)err;
    EACH (word, plan->command)
        PUSH(a, *argv, word == plan->command.at ? tools->program : fill(a, *word, tools, samples));
    return true;
}

// Follows a path such as "runs[*].timings.ms". An array at its end gives a sample an item.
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
        bool index = cJSON_IsArray(value) && leading_number(step) < JSON_MAX_VALUES;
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
    EACH (match, matches) {
        char *end;
        double number = strtod(*match, &end);
        PUSH(a, *samples, end[strspn(end, " ")] ? NAN : number);
    }
}

static void read_output(Arena *a, const Plan *plan, const Printed *printed, Output *output) {
    EACH (figure, plan->workloads) {
        Row row = {.workload = figure->name, .unit = figure->unit};
        const char *text = equal(figure->from, "stderr") ? or_else(printed->err, "") : printed->out;
        if (figure->json)
            read_json(a, text, figure->json, &row.samples);
        else if (figure->pattern)
            read_pattern(a, text, figure->pattern, &row.samples);
        else
            PUSH(a, row.samples, printed->seconds * (equal(figure->unit, "ms") ? 1000 : 1));
        if (!row.samples.count)
            output_problem(a, output, "%s has 0 samples: nothing on %s matches %s", figure->name,
                           figure->from, or_else(figure->json, figure->pattern));
        PUSH(a, output->rows, row);
    }
}

const Engine engine_command = {"command", false, NULL, needs, command, read_output, NULL};
