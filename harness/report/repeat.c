#include "report/repeat.h"

#include "base/encoding.h"
#include "base/json_write.h"
#include "base/shell.h"
#include "compare/series.h"
#include "engine/plan_reading.h"
#include "engine/served.h"
#include "plan/lock.h"
#include "plan/request_words.h"
#include "plan/workloads.h"
#include "redact/private_words.h"

#include <string.h>

static const char *file_name(const Judgement *j, const char *key) {
    const Pin *pin = record_any_pin(j->record, key);
    const char *place = member_text(member(j->plan->source, "places"), key);
    if (place && !starts_with(place, "../"))
        return place;
    return pin && pin->files.count ? pin->files.at[0].key : key;
}

// Whether a plan file said what the work was, and not the command line.
static bool needs_plan_file(const Judgement *j) {
    return (!among(j->plan->name, BUILTIN_PLANS) && !is_named_for_work(j->arena, j->plan)) ||
           equal(profile_name(&j->plan->core[UNLOCKED].shim), "custom");
}

// Only metalproof's own shim is sealed with its source.
static bool has_other_shim(const Judgement *j) {
    return j->shim_sha256 && !j->record->shim_source.entries.count;
}

// A file from the hub is named with its commit, so that it is the same file.
static const char *model_word(const Judgement *j) {
    const Pin *pin = record_any_pin(j->record, "model");
    const char *pulled = member_text(j->plan->source, "served_name"),
               *revision = pin ? text_after(pin->version, "@") : NULL;
    if (pulled)
        return format(j->arena, "ollama:%s", pulled);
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
    if (!build || engine_of(j->plan)->build_spec(j->plan).kind != BUILD_LLAMA_CPP)
        return NULL;
    return j->build_pinned       ? build->name
           : j->build_number > 1 ? format(j->arena, "b%d", j->build_number)
                                 : NULL;
}

// Only what differs from the plan that the same words would give.
static void put_settings(const Judgement *j, const Plan *usual, Json *request) {
    Arena *a = j->arena;
    const Plan *plan = j->plan;
    const char *release = release_that_ran(j), *workloads = workloads_word(a, plan);
    put_text(request, "--workloads", equal(workloads, workloads_word(a, usual)) ? NULL : workloads);
    if (!engine_of(plan)->is_untimed && usual->rounds && plan->rounds != usual->rounds) {
        put_number(request, "--rounds", plan->rounds);
        put_number(request, "--samples", plan->core[UNLOCKED].samples);
    }
    put_text(request, "--serve", engine_of(plan)->serves ? plan->runner : NULL);
    put_text(request, "--build", equal(release, usual->build) ? NULL : release);
    put_text(request, "--image",
             engine_of(plan)->serves && pair_value(plan->files, "image") ? file_name(j, "image") : NULL);
    if (plan->core[UNLOCKED].shim.native != usual->core[UNLOCKED].shim.native)
        put_text(request, "--profile", plan->core[UNLOCKED].shim.native ? "native" : "published");
    if (plan->context && !plan->context_may_shrink)
        put_number(request, "--context", plan->context);
    put_strings(request, "--env", assignments(a, plan->core[STOCK].env));
    put_text(request, "--real-home", cJSON_IsTrue(member(plan->source, "real_home")) ? "" : NULL);
    Json *words = put_array(request, "words");
    EACH (word, plan->command) {
        const char *named = *word;
        EACH (file, plan->files)
            named = replace_all(a, named, format(a, "{%s}", file->key), file_name(j, file->key));
        put_text(words, NULL, named);
    }
}

Strings repeat_commands(const Judgement *j) {
    Arena *a = j->arena;
    const Plan *plan = j->plan;
    const Machine *guest = record_guest(j->record);
    Json *request = new_object(a);
    Strings lines = {0};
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
        put_text(request, "what",
                 is_built_in                      ? plan->name
                 : engine_of(plan)->folder_layout ? NULL
                                                  : model_word(j));
        put_settings(j, &usual, request);
    }
    put_text(request, "--shim", has_other_shim(j) ? "shim.dylib" : NULL);
    if (plan->rehearsal)
        put_text(request, "--rehearsal", "");
    else
        put_text(request, "--guest", format(a, "%s:VM", or_else(guest ? guest->manager : NULL, "lume")));
    bool has_input = member_text(plan->source, "stdin") && !needs_plan_file(j);
    PUSH(a, lines, printable(a, format(a, "%s%s", request_line(a, request, ""), has_input ? " <stdin" : "")));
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
