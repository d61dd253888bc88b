// Any program. The plan gives its argv and says where each figure is read.
#include "base/json_write.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/sha256.h"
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
    FolderLayout layout; // relative in a verbatim plan, where only a word or its value is a placeholder
    Strings unpinned;    // paths that the arms were not given copies of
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
        for (const char *open = *word; !settings_of(plan)->layout.relative && (open = strchr(open, '{'));
             open++) {
            const char *name = copy_n(r->arena, open + 1, strcspn(open + 1, "{}"));
            bool shell_variable = open > *word && open[-1] == '$';
            if (is_plain_name(name) && open[1 + strlen(name)] == '}' && !among(name, known) &&
                !shell_variable)
                json_fail(r, member(plan->source, "command"), "{%s} is not in \"files\"; did you mean {%s}?",
                          name, nearest(r->arena, name, known));
        }
}

bool is_place_in_trial(const char *path) {
    bool beside = starts_with(path, "../");
    path += beside ? strlen("../") : 0;
    while (!beside && starts_with(path, "./"))
        path += strlen("./");
    return stays_inside(path) || (!beside && equal(path, "."));
}

static void read_layout(JsonReader *r, const Plan *plan, FolderLayout *layout) {
    layout->relative = json_bool(r, plan->source, "verbatim", false);
    layout->places = json_pairs(r, plan->source, "places");
    layout->folders = json_strings(r, plan->source, "folders");
    layout->packed = json_strings(r, plan->source, "packed");
    layout->input = json_string(r, plan->source, "stdin", NULL);
    layout->real_home = json_bool(r, plan->source, "real_home", false);
    if (layout->input && !pair_value(plan->files, layout->input))
        json_fail(r, member(plan->source, "stdin"), "\"stdin\" names a placeholder of \"files\"");
    EACH (place, layout->places)
        if (!pair_value(plan->files, place->key) || !is_place_in_trial(place->value))
            json_fail(
                r, member(plan->source, "places"),
                "\"places\" maps a placeholder of \"files\" to a relative path, such as data/input.bin");
    EACH (folder, layout->folders)
        if (!is_place_in_trial(*folder))
            json_fail(r, member(plan->source, "folders"),
                      "\"folders\" lists relative paths, such as out/images");
}

static const FolderLayout *folder_layout(const Plan *plan) {
    return &settings_of(plan)->layout;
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
    read_layout(r, plan, &settings->layout);
    settings->unpinned = json_strings(r, plan->source, "unpinned");
    plan->settings = settings;
    plan->one_sample =
        settings->layout.relative || !contains(join(r->arena, plan->command, " "), "{samples}");
    check_placeholders(r, plan);
    const Json *figures = json_array(r, plan->source, "figures", MAX_WORKLOADS), *entry;
    cJSON_ArrayForEach (entry, figures)
        read_figure(r, plan, entry);
    if (!plan->command.count || !*plan->command.at[0] || !plan->workloads.count)
        json_fail(r, plan->source,
                  "the command engine needs a \"command\" and its \"figures\"; see docs/reference.md");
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
    return (BuildSpec){
        .kind = BUILD_PROGRAM, .program = program, .travels = settings_of(plan)->layout.relative};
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
            buffer_add(&b, value);
            word += strlen(name) + 2;
        } else {
            buffer_add_bytes(&b, word++, 1);
        }
    }
    return buffer_text(&b);
}

// A placeholder is the whole word, or all that follows its "=". A folder's may be followed by a slash.
static const char *fill_verbatim(Arena *a, const char *word, const StagedBuild *build) {
    const char *value = *word == '{' ? word : text_after(word, "=");
    if (!starts_with(value, "{") || !(ends_with(value, "}") || ends_with(value, "}/")))
        return word;
    const char *name = copy_n(a, value + 1, strcspn(value + 1, "}")), *path = pair_value(build->files, name);
    return path ? format(a, "%.*s%s%s", (int)(value - word), word, path, text_after(value, "}")) : word;
}

static bool command(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err) {
    (void)group;
    (void)err;
    PUSH(a, *argv, build->program);
    for (size_t i = 1; i < plan->command.count; i++) {
        const char *word = plan->command.at[i];
        PUSH(a, *argv,
             settings_of(plan)->layout.relative ? fill_verbatim(a, word, build)
                                                : fill(a, word, build, samples));
    }
    return true;
}

static ExpectedArgs planned(Arena *a, const Plan *plan, int group) {
    (void)a;
    (void)group;
    return (ExpectedArgs){.last_words = {.at = plan->command.at + 1, .count = plan->command.count - 1},
                          .only_those = true};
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

// The folder that holds the file, if that is HOME, TMPDIR or one that a variable names. Programs leave much
// there.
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
    // Files are compared by name, so only this shows one that is missing or extra.
    if (lines.count)
        PUSH(a, output->results, (Result){.name = "the list of written files", .text = buffer_text(&files)});
    else
        PUSH(a, output->results, (Result){.name = "stdout", .text = printed->out});
    output->is_empty = lines.count && !any_data;
}

static void read_output(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    output->unpinned = settings_of(plan)->unpinned.count ? settings_of(plan)->unpinned.at[0] : NULL;
    output->has_real_home = settings_of(plan)->layout.real_home;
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
                           source_names[figure->from], or_else(figure->json, figure->pattern));
        PUSH(a, output->rows, row);
    }
}

static const char *refusal(Arena *a, const Plan *plan) {
    EACH (figure, plan->workloads)
        if (figure->pattern && !pattern_is_portable(figure->pattern))
            return format(a,
                          "macOS and Linux would read the pattern of %s differently. Write <, >, ' and ` "
                          "without a backslash, and leave out [[:<:]] and [[:>:]]",
                          figure->name);
    return NULL;
}

const Engine engine_command = {
    .name = "command",
    .plan_keys = "command files figures inject_children compare_output stock_may_fail verbatim places "
                 "folders packed unpinned stdin real_home",
    .read_plan = read_plan,
    .refusal = refusal,
    .put_defaults = put_defaults,
    .gets_base_environment = true,
    .folder_layout = folder_layout,
    .without_tensor_path = GGML_WITHOUT_TENSOR_PATH,
    .build_spec = build_spec,
    .command = command,
    .planned = planned,
    .read = read_output,
};
