// The command engine, which times any program. The plan gives the program's argv, and says where in its
// output each figure is found.
#include "base/json_write.h"
#include "base/phrase.h"
#include "engine/engine.h"
#include "engines/command/layout.h"
#include "engines/command/output.h"
#include "engines/llama/bench.h"
#include "judge/checks.h"
#include "machine/os.h"
#include "plan/lock.h"
#include "plan/pattern.h"
#include "plan/workloads.h"

#include <string.h>

static const char *const llama_prefix = "{llama}/";

static void read_figure(JsonReader *r, Plan *plan, const Json *entry) {
    json_keys(r, entry, "name unit better", "from json pattern");
    Workload figure = {.name = json_string(r, entry, "name", ""),
                       .unit = json_string(r, entry, "unit", ""),
                       .lower_is_better =
                           equal(json_choice(r, entry, "better", "higher lower", NULL), "lower"),
                       .from = (FigureSource)json_enum(r, entry, "from", figure_source_names,
                                                       COUNT(figure_source_names), FROM_STDOUT),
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
        for (const char *open = *word; !command_layout(plan)->relative && (open = strchr(open, '{'));
             open++) {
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
    plan->words_name_the_work = starts_with(plan->name, "command-");
    FolderLayout *layout = NEW(r->arena, FolderLayout, 1);
    layout_read(r, plan, layout);
    plan->settings = layout;
    plan->one_sample = layout->relative || !contains(join(r->arena, plan->command, " "), "{samples}");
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
        put_text(entry, "from", figure_source_names[figure->from]);
        entry = entry->next;
    }
}

extern const struct BuildKind users_program;

static BuildSpec build_spec(const Plan *plan) {
    const char *program = plan->command.at[0];
    if (starts_with(program, llama_prefix))
        return (BuildSpec){
            .kind = &llama_build, .has_releases = true, .program = program + strlen(llama_prefix)};
    return (BuildSpec){.kind = command_layout(plan)->relative ? &users_program : NULL, .program = program};
}

// Replaces each {NAME} in the word with its value. The values are not scanned again, so a path that looks
// like a placeholder is left as it is.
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

// Like fill, for a command that the user typed. Here {NAME} is a placeholder only if it is the whole word, or
// all that follows the word's "=". It may be followed by a slash, as a folder's name may.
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
             command_layout(plan)->relative ? fill_verbatim(a, word, build) : fill(a, word, build, samples));
    }
    return true;
}

static ExpectedArgs expected_args(Arena *a, const Plan *plan, int group) {
    (void)a;
    (void)group;
    return (ExpectedArgs){.last_words = {.at = plan->command.at + 1, .count = plan->command.count - 1},
                          .only_those = true};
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

static void correct_log(Capabilities *logged) {
    // Any program may say that it "failed to decode" something, and mean no harm.
    logged->gpu_error = logged->command_buffer_failed;
    // A settings file in the trial's own folder is one of the pinned inputs.
    const char *path = logged->settings_file;
    if (path && (is_path_in_trial(path) || contains(path, "/tmp/metalproof-")))
        logged->settings_file = NULL;
}

// Explains why the shim had no effect, if the way that the command was started may be the cause; or returns
// NULL. macOS drops the injected library when it starts a system program, such as /bin/sh. That can't explain
// a failure in our probe, which is not a system program.
static const Finding *why_shim_was_dropped(const Judgement *j, const ParsedProcess *seen) {
    const Machine *guest = record_guest(j->record);
    if (seen->process->kind == KIND_PROBE || !guest || !equal(guest->os, os_macos.name))
        return NULL;
    if (!seen->shim.loaded)
        return FINDING(j->arena, DROPPED_BY_SYSTEM);
    return j->plan->inject_children ? NULL : FINDING(j->arena, STAYED_IN_LAUNCHER);
}

static const char *typed_path(const Plan *plan, const char *key) {
    const char *path = pair_value(command_layout(plan)->copy_paths, key);
    return starts_with(path, "../") ? NULL : path;
}

static const char *repeat_words(Arena *a, const Plan *plan, Json *request) {
    (void)a;
    put_text(request, "what", NULL);
    put_text(request, "--real-home", command_layout(plan)->real_home ? "" : NULL);
    return command_layout(plan)->input ? " <stdin" : NULL;
}

extern const struct EngineIo command_io;

const Engine engine_command = {
    .name = "command",
    .io = &command_io,
    .plan_keys = "command files figures inject_children compare_output stock_may_fail verbatim places "
                 "folders packed unpinned stdin real_home",
    .read_plan = read_plan,
    .refusal = refusal,
    .put_defaults = put_defaults,
    .gets_base_environment = true,
    .failure_hint =
        "It ran in a fresh folder and an empty home, with only the files that its command line names. "
        "What lies beside the program is there too, but only if the guest has the program at the "
        "same path. If it needs a cache, name that, as in --env HF_HOME=DIR. Or add --real-home "
        "to keep each machine's own, which leaves same-work unknown",
    .without_tensor_path = GGML_WITHOUT_TENSOR_PATH,
    .build_spec = build_spec,
    .command = command,
    .expected_args = expected_args,
    .read = command_read_output,
    .correct_log = correct_log,
    .log_lacks_capabilities = true,
    .why_shim_was_dropped = why_shim_was_dropped,
    .is_public_path = layout_has_path,
    .typed_path = typed_path,
    .repeat_words = repeat_words,
};
