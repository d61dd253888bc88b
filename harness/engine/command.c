// Any program. The plan gives its argv and says where each figure is read.
#include "base/json_write.h"
#include "engine/engine.h"
#include "plan/lock.h"
#include "plan/pattern.h"
#include "plan/workloads.h"

#include <math.h>
#include <string.h>

static const char *const llama_prefix = "{llama}/";
static const char *const source_names[] = {
    [FROM_STDOUT] = "stdout", [FROM_STDERR] = "stderr", [FROM_WALL_TIME] = "wall"};

typedef struct {
    bool verbatim; // only a whole word of the command is a placeholder
} Settings;

static const Settings *settings_of(const Plan *plan) {
    return plan->settings;
}

static void read_figure(JsonReader *r, Plan *plan, const Json *entry) {
    json_keys(r, entry, "name unit better", "from json pattern");
    Workload figure = {
        .name = json_string(r, entry, "name", ""),
        .unit = json_string(r, entry, "unit", ""),
        .lower_is_better = equal(json_choice(r, entry, "better", "higher lower", NULL), "lower"),
        .from = (FigureSource)json_enum(r, entry, "from", source_names, COUNT(source_names), FROM_STDOUT),
        .json = json_string(r, entry, "json", NULL),
        .pattern = json_string(r, entry, "pattern", NULL)};
    bool wall = figure.from == FROM_WALL_TIME;
    if (wall + !!figure.json + !!figure.pattern != 1)
        json_fail(r, entry, "a figure needs exactly one of \"json\", \"pattern\" and \"from\": \"wall\"");
    if (wall && !(figure.lower_is_better && among(figure.unit, "s ms")))
        json_fail(r, entry, "wall time needs \"better\": \"lower\" and a \"unit\" of \"s\" or \"ms\"");
    if (strlen(figure.unit) > 24)
        json_fail(r, member(entry, "unit"), "\"unit\" must be at most 24 characters");
    const char *problem = figure.pattern ? pattern_problem(figure.pattern) : NULL;
    if (problem)
        json_fail(r, member(entry, "pattern"), "the pattern %s", problem);
    workload_add(r, plan, entry, figure);
}

static void check_placeholders(JsonReader *r, const Plan *plan) {
    const char *known = plan->model ? "llama samples model" : "llama samples";
    EACH (file, plan->files) {
        if (!is_plain_name(file->key) || !is_plain_name(file->value) ||
            among(file->key, "llama samples model build shim probe"))
            json_fail(r, member(member(plan->source, "files"), file->key),
                      "\"files\" maps a placeholder of your own to a name in the lock");
        known = format(r->arena, "%s %s", known, file->key);
    }
    EACH (word, plan->command)
        for (const char *open = *word; !settings_of(plan)->verbatim && (open = strchr(open, '{')); open++) {
            const char *name = copy_n(r->arena, open + 1, strcspn(open + 1, "{}"));
            bool shell_variable = open > *word && open[-1] == '$';
            if (is_plain_name(name) && open[1 + strlen(name)] == '}' && !among(name, known) &&
                !shell_variable)
                json_fail(r, member(plan->source, "command"), "{%s} is not in \"files\"; did you mean {%s}?",
                          name, nearest(r->arena, name, known));
        }
}

static void read_plan(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    (void)defaults;
    plan->groups = 1;
    plan->command = json_strings(r, plan->source, "command");
    plan->files = json_pairs(r, plan->source, "files");
    plan->inject_children = json_bool(r, plan->source, "inject_children", false);
    plan->compare_output = json_bool(r, plan->source, "compare_output", false);
    plan->stock_may_fail = json_bool(r, plan->source, "stock_may_fail", false);
    Settings *settings = NEW(r->arena, Settings, 1);
    settings->verbatim = json_bool(r, plan->source, "verbatim", false);
    plan->settings = settings;
    plan->one_sample = settings->verbatim || !contains(join(r->arena, plan->command, " "), "{samples}");
    check_placeholders(r, plan);
    const Json *figures = json_array(r, plan->source, "figures", MAX_WORKLOADS), *entry;
    cJSON_ArrayForEach (entry, figures)
        read_figure(r, plan, entry);
    if (!plan->command.count || !*plan->command.at[0] || !plan->workloads.count)
        json_fail(r, plan->source,
                  "the command engine needs a \"command\" and its \"figures\"; see docs/plans.md");
}

static void put_defaults(const Plan *plan, Json *document) {
    put_bool(document, "inject_children", plan->inject_children);
    Json *entry = member(document, "figures")->child;
    EACH (figure, plan->workloads) {
        put_text(entry, "from", source_names[figure->from]);
        entry = entry->next;
    }
}

static BuildSpec build_spec(const Plan *plan) {
    const char *program = plan->command.at[0];
    if (starts_with(program, llama_prefix))
        return (BuildSpec){.kind = BUILD_LLAMA_CPP, .program = program + strlen(llama_prefix)};
    return (BuildSpec){.kind = BUILD_PROGRAM, .program = program, .travels = settings_of(plan)->verbatim};
}

// One pass, so that a path which looks like a placeholder stays a path.
static const char *fill(Arena *a, const char *word, const StagedBuild *build, int samples) {
    Buffer b = {.arena = a};
    for (const char *start = word; *word;) {
        bool opens = *word == '{' && (word == start || word[-1] != '$');
        const char *name = opens ? copy_n(a, word + 1, strcspn(word + 1, "}")) : "";
        const char *value = equal(name, "llama")     ? build->folder
                            : equal(name, "samples") ? format(a, "%d", samples)
                                                     : pair_value(build->files, name);
        if (value && word[1 + strlen(name)] == '}') {
            add(&b, value);
            word += strlen(name) + 2;
        } else {
            add_bytes(&b, word++, 1);
        }
    }
    return buffer_text(&b);
}

static bool command(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err) {
    (void)group;
    (void)err;
    PUSH(a, *argv, build->program);
    for (size_t i = 1; i < plan->command.count; i++) {
        const char *word = plan->command.at[i];
        bool is_file = *word == '{' && pair_value(build->files, without_suffix(a, word + 1, "}"));
        PUSH(a, *argv, settings_of(plan)->verbatim && !is_file ? word : fill(a, word, build, samples));
    }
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

static void read_output(Arena *a, const Plan *plan, const Printed *printed, Output *output) {
    output->text = printed->out;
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
                           source_names[figure->from], or_else(figure->json, figure->pattern));
        PUSH(a, output->rows, row);
    }
}

const Engine engine_command = {
    .name = "command",
    .plan_keys = "command files figures inject_children compare_output stock_may_fail verbatim",
    .read_plan = read_plan,
    .put_defaults = put_defaults,
    .build_spec = build_spec,
    .command = command,
    .read = read_output,
};
