// The llama-bench engine: its plan and its command line. Builds differ in their flags, and build numbers
// can't be trusted, so the flags are learnt from the output of -h. rows.c reads the output.
#include "engines/llama/bench.h"

#include "base/json_write.h"
#include "base/phrase.h"
#include "engine/engine.h"
#include "engines/llama/flags.h"
#include "engines/llama/perplexity.h"
#include "engines/llama/rows.h"
#include "plan/setting.h"
#include "plan/workloads.h"

static const char *const reserved_flags =
    "-m --model -p --n-prompt -n --n-gen -pg -d --n-depth -r --repetitions -o --output -oe --output-err "
    "-h --help --list-devices -hf -hfr --hf-repo -hff --hf-file -hft --hf-token";

typedef struct {
    int max_threads; // fewer are used where the smaller machine has fewer cores; 0 if the plan sets none
} Settings;

// An import's plan has no settings.
static int max_threads(const Plan *plan) {
    return plan->settings ? ((const Settings *)plan->settings)->max_threads : 0;
}

// Each flag may have only one value. Given a list or a range, llama-bench would print extra rows that belong
// to no workload.
static void check_flags(JsonReader *r, const Json *at, Pairs flags) {
    EACH (flag, flags) {
        const Json *own = member(at, flag->key) ? member(at, flag->key) : at;
        if (*flag->key != '-' || !made_of(flag->key, "-"))
            json_fail(r, own, "\"%s\" must be a flag as llama-bench spells it, such as \"-fa\"", flag->key);
        else if (among(flag->key, reserved_flags))
            json_fail(r, own,
                      "metalproof sets %s itself. Use --workloads and --samples, or a plan's \"model\", "
                      "\"workloads\" and \"samples\"",
                      flag->key);
        else if (contains(flag->value, ",") || (is_digit(*flag->value) && contains(flag->value, "-")))
            json_fail(r, own,
                      "%s takes one value here. Give --try once for each value, or make a workload for each",
                      flag->key);
    }
}

static void read_flags(JsonReader *r, const Json *parent, Pairs *flags) {
    Pairs own = json_pairs(r, parent, "flags");
    check_flags(r, member(parent, "flags"), own);
    EACH (flag, own)
        set_pair(r->arena, flags, flag->key, flag->value);
}

// The flags that the user typed after "--". They override all others.
static Pairs read_arguments(JsonReader *r, Plan *plan) {
    Pairs flags = {0};
    plan->command = json_strings(r, plan->source, "arguments");
    plan->words_name_the_work = plan->command.count > 0;
    const char *stray = flags_from_words(r->arena, plan->command, &flags);
    if (stray)
        json_fail(
            r, member(plan->source, "arguments"),
            "\"%.48s\" is neither a flag of llama-bench nor a flag's value. For a server's arguments, add "
            "--serve llama-server. For a command, leave out the model",
            stray);
    check_flags(r, member(plan->source, "arguments"), flags);
    return flags;
}

// Whether the workload can run in one process with those already in the group. llama-bench runs every test
// with every setting, so they must have the same flags and depth. Their token counts must differ, since
// nothing else tells their rows apart.
static bool fits_group(const Plan *plan, const Workload *workload, int group) {
    EACH (other, plan->workloads) {
        bool alike = other->depth == workload->depth && other->flags.count == workload->flags.count &&
                     (other->prompt != workload->prompt || other->generate != workload->generate);
        EACH (flag, other->flags)
            alike &= equal(pair_value(workload->flags, flag->key), flag->value);
        if (other->group == group && !alike)
            return false;
    }
    return true;
}

static void read_plan(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    (void)defaults;
    const Json *workloads = json_array(r, plan->source, "workloads", MAX_WORKLOADS), *entry;
    bool separate = json_bool(r, plan->source, "separate_processes", false);
    Settings *settings = NEW(r->arena, Settings, 1);
    settings->max_threads = json_int(r, plan->source, "max_threads", 1, 4096, 0);
    plan->settings = settings;
    Pairs typed = read_arguments(r, plan);
    if (llama_last_flag(typed, "-t"))
        settings->max_threads = 0;
    cJSON_ArrayForEach (entry, member(plan->source, "extra_arms"))
        read_flags(r, entry, &(Pairs){0});
    cJSON_ArrayForEach (entry, workloads) {
        Workload workload = workload_read(r, entry, "name prompt generate depth flags");
        if (settings->max_threads)
            set_pair(r->arena, &workload.flags, "-t", format(r->arena, "%d", settings->max_threads));
        read_flags(r, plan->source, &workload.flags);
        read_flags(r, entry, &workload.flags);
        workload.flags = flags_overridden(r->arena, workload.flags, typed);
        while (workload.group < plan->groups && (separate || !fits_group(plan, &workload, workload.group)))
            workload.group++;
        plan->groups += workload.group == plan->groups;
        workload_add(r, plan, entry, workload);
    }
    workloads_require(r, plan);
}

static void put_defaults(const Plan *plan, Json *document) {
    put_bool(document, "separate_processes", cJSON_IsTrue(member(plan->source, "separate_processes")));
}

static bool fit_threads(const Plan *plan, int cores, Json *document) {
    if (!cores || cores >= max_threads(plan) || member(member(plan->source, "flags"), "-t"))
        return false;
    inform("Using %d thread%s instead of %d, since a machine of this run has no more cores", cores,
           plural((size_t)cores), max_threads(plan));
    put_number(object_at(document, "flags"), "-t", cores);
    return true;
}

static BuildSpec build_spec(const Plan *plan) {
    (void)plan;
    return (BuildSpec){.kind = &llama_build,
                       .has_releases = true,
                       .program = "llama-bench",
                       .scorer = "llama-perplexity",
                       .has_help = true,
                       .is_in_lock = true};
}

static bool add_flag(Arena *a, const StagedBuild *build, const Pair *flag, Strings *argv, Error *err) {
    const char *value = flag->value;
    if (llama_flag(flag->key) == llama_flag("-ngl") && equal(value, "-1") && build->help &&
        !contains(help_line(a, build->help, "-ngl"), "-1"))
        value = "99";
    if (llama_flag(flag->key) == llama_flag("-fa")) {
        // An older build takes only 0 or 1, and silently reads "on" as off.
        bool words = !build->help || contains(help_line(a, build->help, "-fa"), "auto");
        value = switch_word(value);
        if (!words && !among(value, "on off"))
            return FAIL(err, STATUS_SYSTEM,
                        "this llama-bench has no \"-fa %s\"; use on or off in the plan, or a newer build",
                        value);
        value = words ? value : equal(value, "on") ? "1" : "0";
    }
    if (build->help && !contains(build->help, format(a, "%s ", flag->key)) &&
        !contains(build->help, format(a, "%s,", flag->key)))
        return FAIL(err, STATUS_SYSTEM,
                    "this llama-bench has no flag %s. Leave it out, or use another build. If it is a "
                    "server's flag, add --serve llama-server",
                    flag->key);
    // A boolean is a bare switch, unless the help shows that the flag takes 0 or 1.
    if (among(value, "true false") && contains(rest_of_line(a, text_after(build->help, flag->key)), "<0|1>"))
        value = equal(value, "true") ? "1" : "0";
    if (!equal(value, "false"))
        PUSH(a, *argv, flag->key);
    if (!among(value, "true false"))
        PUSH(a, *argv, value);
    return true;
}

// False if another spelling of the flag follows. Given both, llama-bench would run once with each value.
static bool is_in_force(Pairs flags, const Pair *flag) {
    return !llama_flag(flag->key)->field || llama_last_flag(flags, flag->key) == flag;
}

static bool command(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err) {
    Strings prompts = {0}, generations = {0}, pairs = {0};
    Workload shared = {0};
    EACH (workload, plan->workloads) {
        if (workload->group != group)
            continue;
        shared = *workload;
        if (workload->prompt && workload->generate)
            push_all(a, &pairs, STRINGS("-pg", format(a, "%d,%d", workload->prompt, workload->generate)));
        else if (workload->prompt)
            PUSH(a, prompts, format(a, "%d", workload->prompt));
        else
            PUSH(a, generations, format(a, "%d", workload->generate));
    }
    push_all(a, argv,
             STRINGS(build->program, "-m", pair_value(build->files, "model"), "-p",
                     prompts.count ? join(a, prompts, ",") : "0", "-n",
                     generations.count ? join(a, generations, ",") : "0"));
    push_all(a, argv, pairs);
    if (shared.depth)
        push_all(a, argv, STRINGS("-d", format(a, "%d", shared.depth)));
    push_all(a, argv, STRINGS("-r", format(a, "%d", samples)));
    EACH (flag, shared.flags)
        if (is_in_force(shared.flags, flag) && !add_flag(a, build, flag, argv, err))
            return false;
    if (build->threads && !llama_last_flag(shared.flags, "-t"))
        push_all(a, argv, STRINGS("-t", format(a, "%d", build->threads)));
    // Builds from before --list-devices log the GPU's capabilities only when verbose.
    if (build->on_macos && build->help && !contains(build->help, "--list-devices"))
        PUSH(a, *argv, "-v");
    push_all(a, argv, STRINGS("-o", "json"));
    return true;
}

// Says which arguments a trial may have. Some flags may have any value here: those that metalproof adds, and
// those whose value add_flag may rewrite for the build. llama-bench echoes their values in its rows, and
// rows.c checks them there.
static ExpectedArgs expected_args(Arena *a, const Plan *plan, int group) {
    ExpectedArgs found = {.once = "-m -p -n -d -r -t -v -o", .often = "-pg"};
    EACH (workload, plan->workloads)
        EACH (flag, workload->flags) {
            bool is_respelt = llama_flag(flag->key)->field || equal(flag->value, "true");
            if (workload->group == group &&
                (equal(flag->value, "false") || !is_in_force(workload->flags, flag)))
                found.once = format(a, "%s %s", found.once, flag->key);
            else if (workload->group == group)
                PUSH(a, found.required, (Pair){flag->key, is_respelt ? NULL : flag->value});
        }
    return found;
}

static const char *flag_for_cpu(const Plan *plan, bool has_all_layers) {
    EACH (workload, plan->workloads)
        EACH (flag, workload->flags) {
            unsigned traits = llama_flag(flag->key)->traits;
            double count = leading_number(flag->value);
            if ((traits & USES_CPU && !among(flag->value, "0 false")) ||
                (traits & COUNTS_LAYERS && !has_all_layers && count >= 0 && count < 99))
                return flag->key;
        }
    return NULL;
}

static void read_output(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    llama_read_rows(a, plan, printed, output);
    output->most_threads = max_threads(plan);
}

extern const struct EngineIo llama_io;

const Engine engine_llama = {
    .name = "llama-bench",
    .io = &llama_io,
    .plan_keys = "workloads flags arguments separate_processes max_threads " CONTEXT_KEYS,
    .has_gguf_model = true,
    .read_plan = read_plan,
    .put_defaults = put_defaults,
    .fit = fit_threads,
    .samples_cover_work = true,
    .verbose_flag = "-v",
    .without_tensor_path = GGML_WITHOUT_TENSOR_PATH,
    .scorer = &llama_perplexity,
    .build_spec = build_spec,
    .command = command,
    .expected_args = expected_args,
    .flag_for_cpu = flag_for_cpu,
    .read = read_output,
    .recognises = llama_recognises,
};
