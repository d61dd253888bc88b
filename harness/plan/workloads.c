#include "plan/workloads.h"

#include "plan/lock.h"
#include "plan/pattern.h"
#include "plan/plan.h"

#include <string.h>

static void refuse_keys(JsonReader *r, const Plan *plan, const char *keys) {
    const Json *item;
    cJSON_ArrayForEach (item, plan->source)
        if (among(item->string, keys))
            json_fail(r, item, "\"%s\" means nothing to the %s engine; remove it", item->string,
                      plan->engine);
}

static void add_workload(JsonReader *r, Plan *plan, const Json *entry, Workload workload) {
    if (!made_of(workload.name, " ._+@-") || !is_alnum(*workload.name) || strlen(workload.name) > 48)
        json_fail(r, entry, "a \"name\" must be at most 48 letters, digits, spaces and . _ + @ -");
    EACH (other, plan->workloads)
        if (equal(other->name, workload.name))
            json_fail(r, entry, "two entries are called \"%s\"; give one its own \"name\"", workload.name);
    PUSH(r->arena, plan->workloads, workload);
}

// One value a flag: a list or a range would make rows that belong to no workload.
static void read_flags(JsonReader *r, const Json *parent, Pairs *flags) {
    static const char *const reserved = "-m --model -p --n-prompt -n --n-gen -pg -d --n-depth -r "
                                        "--repetitions -o --output -oe --output-err -h --help "
                                        "--list-devices -hf -hfr --hf-repo -hff --hf-file -hft --hf-token";
    Pairs own = json_pairs(r, parent, "flags");
    EACH (flag, own) {
        const Json *at = member(member(parent, "flags"), flag->key);
        if (*flag->key != '-' || !made_of(flag->key, "-"))
            json_fail(r, at, "\"%s\" must be a flag as llama-bench spells it, such as \"-fa\"", flag->key);
        else if (among(flag->key, reserved))
            json_fail(r, at, "metalproof sets %s itself; use \"model\", \"workloads\" and \"samples\"",
                      flag->key);
        else if (contains(flag->value, ",") || (is_digit(*flag->value) && contains(flag->value, "-")))
            json_fail(r, at, "%s takes one value here; make a workload for each value", flag->key);
        set_pair(r->arena, flags, flag->key, flag->value);
    }
}

const char *workload_name(Arena *a, int prompt, int generate, int depth) {
    const char *name = prompt && generate ? format(a, "pp%d+tg%d", prompt, generate)
                       : prompt           ? format(a, "pp%d", prompt)
                                          : format(a, "tg%d", generate);
    return depth ? format(a, "%s @ d%d", name, depth) : name;
}

// llama-bench crosses every setting with every test, so only workloads alike in both can share a
// process, and only if their rows can be told apart.
static bool fits_job(const Plan *plan, const Workload *workload, int job) {
    EACH (other, plan->workloads) {
        bool alike = other->depth == workload->depth && other->flags.count == workload->flags.count &&
                     (other->prompt != workload->prompt || other->generate != workload->generate);
        EACH (flag, other->flags)
            alike &= equal(pair_value(workload->flags, flag->key), flag->value);
        if (other->job == job && !alike)
            return false;
    }
    return true;
}

static void read_token_workloads(JsonReader *r, Plan *plan, const char *keys) {
    const Json *workloads = json_array(r, plan->source, "workloads", MAX_WORKLOADS), *entry;
    bool separate = json_bool(r, plan->source, "separate_processes", false);
    cJSON_ArrayForEach (entry, workloads) {
        json_keys(r, entry, "", keys);
        Workload workload = {.unit = "tokens/s",
                             .prompt = json_int(r, entry, "prompt", 0, 1 << 24, 0),
                             .generate = json_int(r, entry, "generate", 0, 1 << 24, 0),
                             .depth = json_int(r, entry, "depth", 0, 1 << 24, 0)};
        if (!workload.prompt && !workload.generate)
            json_fail(r, entry, "a workload needs tokens to \"prompt\" or \"generate\"");
        workload.name = json_string(
            r, entry, "name", workload_name(r->arena, workload.prompt, workload.generate, workload.depth));
        read_flags(r, plan->source, &workload.flags);
        read_flags(r, entry, &workload.flags);
        while (workload.job < plan->jobs && (separate || !fits_job(plan, &workload, workload.job)))
            workload.job++;
        plan->jobs += workload.job == plan->jobs;
        add_workload(r, plan, entry, workload);
    }
    if (!plan->model)
        json_fail(r, plan->source, "\"model\" is missing; name one that `metalproof models list` shows");
    if (!plan->workloads.count)
        json_fail(r, workloads,
                  "\"workloads\" is missing or empty; try [{\"prompt\": 512}, {\"generate\": 128}]");
}

static void read_figure(JsonReader *r, Plan *plan, const Json *entry) {
    json_keys(r, entry, "name unit better", "from json pattern");
    Workload figure = {.name = json_string(r, entry, "name", ""),
                       .unit = json_string(r, entry, "unit", ""),
                       .lower_is_better =
                           equal(json_choice(r, entry, "better", "higher lower", NULL), "lower"),
                       .from = json_choice(r, entry, "from", "stdout stderr wall", "stdout"),
                       .json = json_string(r, entry, "json", NULL),
                       .pattern = json_string(r, entry, "pattern", NULL)};
    bool wall = equal(figure.from, "wall");
    if (wall + !!figure.json + !!figure.pattern != 1)
        json_fail(r, entry, "a figure needs exactly one of \"json\", \"pattern\" and \"from\": \"wall\"");
    if (wall && !(figure.lower_is_better && among(figure.unit, "s ms")))
        json_fail(r, entry, "wall time needs \"better\": \"lower\" and a \"unit\" of \"s\" or \"ms\"");
    if (strlen(figure.unit) > 24)
        json_fail(r, member(entry, "unit"), "\"unit\" must be at most 24 characters");
    const char *problem = figure.pattern ? pattern_problem(figure.pattern) : NULL;
    if (problem)
        json_fail(r, member(entry, "pattern"), "the pattern %s", problem);
    add_workload(r, plan, entry, figure);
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
        for (const char *open = *word; (open = strchr(open, '{')); open++) {
            const char *name = copy_n(r->arena, open + 1, strcspn(open + 1, "{}"));
            bool shell_variable = open > *word && open[-1] == '$';
            if (is_plain_name(name) && open[1 + strlen(name)] == '}' && !among(name, known) &&
                !shell_variable)
                json_fail(r, member(plan->source, "command"), "{%s} is not in \"files\"; did you mean {%s}?",
                          name, nearest(r->arena, name, known));
        }
}

static void read_command(JsonReader *r, Plan *plan) {
    plan->jobs = 1;
    plan->command = json_strings(r, plan->source, "command");
    plan->files = json_pairs(r, plan->source, "files");
    plan->inject_children = json_bool(r, plan->source, "inject_children", false);
    check_placeholders(r, plan);
    const Json *figures = json_array(r, plan->source, "figures", MAX_WORKLOADS), *entry;
    cJSON_ArrayForEach (entry, figures)
        read_figure(r, plan, entry);
    if (!plan->command.count || !*plan->command.at[0] || !plan->workloads.count)
        json_fail(r, plan->source,
                  "the command engine needs a \"command\" and its \"figures\"; see docs/plans.md");
}

void read_workloads(JsonReader *r, Plan *plan) {
    if (equal(plan->engine, "command")) {
        refuse_keys(r, plan, "workloads flags separate_processes seed");
        read_command(r, plan);
    } else if (equal(plan->engine, "mlx")) {
        refuse_keys(r, plan, "flags separate_processes command files figures inject_children");
        read_token_workloads(r, plan, "prompt generate");
        plan->seed = json_int(r, plan->source, "seed", 0, 1 << 30, 42);
        // A framework build of Python starts again as another executable.
        plan->inject_children = true;
        if (plan->workloads.count != 2 || plan->workloads.at[0].generate || plan->workloads.at[1].prompt)
            json_fail(r, member(plan->source, "workloads"),
                      "the mlx engine takes [{\"prompt\": N}, {\"generate\": N}]");
    } else {
        refuse_keys(r, plan, "seed command files figures inject_children");
        read_token_workloads(r, plan, "name prompt generate depth flags");
    }
}
