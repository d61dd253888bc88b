#include "report/repeat.h"

#include "base/encoding.h"
#include "base/json_write.h"
#include "base/shell.h"
#include "compare/asked.h"
#include "engine/engine.h"
#include "engine/plan_reading.h"
#include "plan/request_words.h"
#include "plan/setting.h"
#include "plan/workloads.h"
#include "redact/private_words.h"

#include <string.h>

// The word, quoted for a shell. Redaction writes the home folder as ~, which a shell must still expand.
static const char *word_to_paste(Arena *a, const char *word) {
    const char *value = is_assignment(word) ? text_after(word, "=") : word;
    if (!starts_with(value, "~/"))
        return shell_quoted(a, word);
    return format(a, "%.*s%s%s", (int)(value - word), word, value == word ? "~" : "\"$HOME\"",
                  shell_quoted(a, value + 1));
}

const char *line_to_paste(Arena *a, Strings words) {
    Strings quoted = {0};
    EACH (word, words)
        PUSH(a, quoted, word_to_paste(a, *word));
    return join(a, quoted, " ");
}

static const char *file_name(const Judgement *j, const char *key) {
    const Pin *pin = record_any_pin(j->record, key);
    const char *typed = j->plan->engine->typed_path ? j->plan->engine->typed_path(j->plan, key) : NULL;
    return or_else(typed, pin && pin->files.count ? pin->files.at[0].key : key);
}

// The word with each {KEY} replaced by the name of that file.
static const char *with_file_names(const Judgement *j, const char *word) {
    EACH (file, j->plan->files)
        word = replace_all(j->arena, word, format(j->arena, "{%s}", file->key), file_name(j, file->key));
    return word;
}

// Whether repeating the run needs its plan file, because command-line options can't describe the work.
static bool needs_plan_file(const Judgement *j) {
    return (!among(j->plan->name, BUILTIN_PLANS) && !is_named_for_work(j->arena, j->plan)) ||
           equal(profile_name(&j->plan->core[UNLOCKED].shim), "custom");
}

// Whether the run used a shim of the user's. A bundle includes the shim's source only for metalproof's own.
static bool has_other_shim(const Judgement *j) {
    return j->shim_sha256 && !j->record->shim_source.entries.count;
}

// The argument that names the model. A Hugging Face file is named with its commit, so that a repeat downloads
// the same bytes.
static const char *model_word(const Judgement *j) {
    const Pin *pin = record_any_pin(j->record, "model");
    const char *revision = pin ? text_after(pin->version, "@") : NULL;
    return revision ? format(j->arena, "hf:%.*s/%s@%s", (int)strcspn(pin->version, "@"), pin->version,
                             file_name(j, "model"), revision)
                    : file_name(j, "model");
}

static const char *workloads_word(Arena *a, const Plan *plan) {
    Strings names = {0};
    EACH (workload, plan->workloads)
        if (workload->prompt || workload->generate)
            PUSH(a, names,
                 replace_all(a, workload_name(a, workload->prompt, workload->generate, workload->depth), " ",
                             ""));
    return names.count ? join(a, names, ",") : NULL;
}

// The release that really ran, which --build can fetch; or NULL.
static const char *release_that_ran(const Judgement *j) {
    const Pin *build = record_any_pin(j->record, "build");
    if (!build || !j->plan->engine->build_spec(j->plan).has_releases)
        return NULL;
    return j->build_pinned       ? build->name
           : j->build_number > 1 ? format(j->arena, "b%d", j->build_number)
                                 : NULL;
}

// Adds a --try for each setting that the plan has and `usual` lacks. Adds --arms if the plan left out one of
// the extra arms of `usual`.
static void put_tries(Arena *a, const Plan *plan, const Plan *usual, Json *request) {
    Strings tries = {0}, names = {0};
    EACH (arm, plan->arms)
        if (is_setting(plan, arm) && !plan_arm(usual, arm->name))
            PUSH(a, tries, setting_text(a, plan, arm));
        else
            PUSH(a, names, arm->name);
    put_strings(request, "--try", tries);
    EACH (arm, usual->arms)
        if (arm->role == EXTRA && !has_string(names, arm->name))
            put_text(request, "--arms", join(a, names, ","));
}

// Adds to `request` an option for each setting that differs from `usual`, the plan that the run would get
// without options. Returns any text that the engine wants at the end of the command line.
static const char *put_settings(const Judgement *j, const Plan *usual, Json *request) {
    Arena *a = j->arena;
    const Plan *plan = j->plan;
    const char *release = release_that_ran(j), *workloads = workloads_word(a, plan);
    put_text(request, "--workloads", equal(workloads, workloads_word(a, usual)) ? NULL : workloads);
    if (plan_has_trials(plan) && usual->rounds && plan->rounds != usual->rounds) {
        put_number(request, "--rounds", plan->rounds);
        put_number(request, "--samples", plan->core[UNLOCKED].samples);
    }
    const char *ending = plan->engine->repeat_words ? plan->engine->repeat_words(a, plan, request) : NULL;
    Json *option;
    cJSON_ArrayForEach (option, request)
        if (cJSON_IsString(option))
            cJSON_SetValuestring(option, text_copy(a, with_file_names(j, option->valuestring)));
    put_text(request, "--build", equal(release, usual->build) ? NULL : release);

    if (plan->core[UNLOCKED].shim.native != usual->core[UNLOCKED].shim.native)
        put_text(request, "--profile", plan->core[UNLOCKED].shim.native ? "native" : "published");
    if (plan->context && !plan->context_may_shrink)
        put_number(request, "--context", plan->context);
    put_tries(a, plan, usual, request);
    put_strings(request, "--env", assignments(a, plan->core[STOCK].env));
    Json *words = put_array(request, "words");
    EACH (word, plan->command)
        put_text(words, NULL, with_file_names(j, *word));
    return or_else(ending, "");
}

Strings repeat_commands(const Judgement *j) {
    Arena *a = j->arena;
    const Plan *plan = j->plan;
    const Machine *guest = record_guest(j->record);
    Json *request = new_object(a);
    Strings lines = {0};
    const char *ending = "";
    Plan usual = {.core[UNLOCKED].shim.native = true};
    if (needs_plan_file(j)) {
        Pairs files = plan_models(a, plan);
        EACH (file, files)
            PUSH(a, lines,
                 printable(a, shell_line(a, STRINGS("metalproof", "models", "pin", file->value,
                                                    file_name(j, file->key)))));
        put_text(request, "what", "plan.json");
        put_text(request, "--build", release_that_ran(j));
    } else {
        bool is_built_in = among(plan->name, BUILTIN_PLANS) && plan_load(a, plan->name, &usual, &(Error){0});
        put_text(request, "what", is_built_in ? plan->name : model_word(j));
        ending = put_settings(j, &usual, request);
    }
    put_text(request, "--shim", has_other_shim(j) ? "shim.dylib" : NULL);
    if (plan->rehearsal)
        put_text(request, "--rehearsal", "");
    else
        put_text(request, "--guest", format(a, "%s:VM", or_else(guest ? guest->manager : NULL, "lume")));
    PUSH(a, lines,
         printable(
             a, format(a, "metalproof run %s%s", line_to_paste(a, request_words(a, request, "")), ending)));
    return lines;
}

Strings repeat_remarks(const Judgement *j) {
    Arena *a = j->arena;
    Strings lines = {0};
    if (needs_plan_file(j))
        PUSH(a, lines, "First save the \"plan\" of the bundle's manifest.json as plan.json.");
    Pairs files = plan_models(a, j->plan);
    EACH (file, files) {
        const Pin *pin = record_any_pin(j->record, file->key);
        if (pin && pin->start && pin->files.count > 1)
            PUSH(a, lines,
                 format(a, "The %zu files of the %s had the digest %s. A run's report has that of yours.",
                        pin->files.count, file->key, pin->start));
        else if (pin && pin->start)
            PUSH(a, lines, format(a, "The SHA-256 of %s was %s.", file_name(j, file->key), pin->start));
    }
    if (has_other_shim(j))
        PUSH(a, lines,
             format(a, "The shim was the user's own, with the SHA-256 %s. Save that library as shim.dylib.",
                    j->shim_sha256));
    const Pin *build = record_any_pin(j->record, "build");
    if (build && build->start && !j->build_pinned)
        PUSH(a, lines,
             format(a, "The build was %s, with the SHA-256 %s. A run's report has the hash of yours.",
                    or_else(or_else(release_that_ran(j), build->reported), "the user's own"), build->start));
    const char *line = join(a, repeat_commands(j), " ");
    if (contains(line, SECRET_MARK) || contains(line, WITHHELD_MARK))
        PUSH(a, lines, "Fill in each value that is marked " SECRET_MARK " or " WITHHELD_MARK ".");
    return lines;
}
