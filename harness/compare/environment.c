#include "compare/environment.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/phrase.h"
#include "engine/engine.h"
#include "redact/redact.h"

#include <math.h>
#include <string.h>

static const char *const fact_names[] = {
    [FACT_HOST_OS] = "host OS",
    [FACT_GUEST_OS] = "guest OS",
    [FACT_IMAGE] = "image",
    [FACT_MANAGER] = "VM manager",
    [FACT_BUILD] = "build",
    [FACT_BUILD_FILES] = "build's files",
    [FACT_MODEL] = "model",
    [FACT_SHIM] = "shim",
    [FACT_PROFILE] = "profile",
    [FACT_GUEST_SIZE] = "guest size",
    [FACT_PREFERENCE] = "host preference",
    [FACT_SETTINGS] = "settings",
};

static void add_named_fact(Arena *a, Facts *facts, FactKind kind, const char *name, const char *value) {
    if (value)
        PUSH(a, *facts, (Fact){.kind = kind, .name = name, .value = text_copy(a, value)});
}

static void add_fact(Arena *a, Facts *facts, FactKind kind, const char *value) {
    add_named_fact(a, facts, kind, fact_names[kind], value);
}

static const char *short_hash(Arena *a, const char *hash) {
    return hash ? format(a, "%.12s", hash) : NULL;
}

// What the plan asks of the engine, as far as it bears on speed.
static const char *plan_settings(Arena *a, const Plan *plan) {
    Strings words = {0};
    EACH (workload, plan->workloads)
        EACH (flag, workload->flags) {
            const char *word = format(a, "%s %s", flag->key, flag->value);
            // A flag that was typed is among the command's words, which are added below.
            if (!has_string(plan->command, flag->key) && !has_string(words, word))
                PUSH(a, words, word);
        }
    EACH (variable, plan->core[STOCK].env)
        PUSH(a, words, format(a, "%s=%s", variable->key, variable->value));
    // The program's folder is left out: a CI job's checkout moves from night to night, and the program's hash
    // already identifies it.
    EACH (word, plan->command)
        PUSH(a, words, word == plan->command.at && **word == '/' ? base_name(*word) : *word);
    return words.count ? join(a, words, " ") : NULL;
}

// Like build_label. If an unpinned build has no build number, `unnumbered` is shown instead; it may be NULL.
static const char *label_build(const Judgement *j, const char *unnumbered) {
    const Pin *build = record_any_pin(j->record, "build");
    if (build && j->build_pinned)
        return or_else(build->name, "pinned");
    // A build from a shallow clone calls itself number 0 or 1.
    const char *number = j->build_number > 1 ? format(j->arena, "b%d", j->build_number) : NULL;
    if (build && !number && !j->build && !build->version && !build->locked)
        number = build->name;
    number = or_else(number, unnumbered);
    if (!build)
        return number;
    return number ? format(j->arena, "%s, unpinned", number) : "unpinned";
}

const char *build_label(const Judgement *j) {
    return label_build(j, NULL);
}

static void add_trait(Arena *a, Pairs *traits, const char *key, const char *before, const char *value) {
    if (value)
        PUSH(a, *traits, (Pair){key, format(a, "%s%s", before, value)});
}

void describe_traits(Arena *a, const Judgement *j, Pairs *traits) {
    Arena *scratch = j->arena;
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    double gpu_cores = host ? host->gpu_cores : NAN;
    add_trait(a, traits, "chip", "", starts_with(j->chip, "Apple ") ? text_after(j->chip, " ") : j->chip);
    add_trait(a, traits, "gpu_cores", "",
              isnan(gpu_cores) ? NULL : format(scratch, "%.0f-core GPU", gpu_cores));
    add_trait(a, traits, "guest_size", "",
              guest && !isnan(guest->cores)
                  ? format(scratch, "%.0f-core %s VM", guest->cores, human_size(scratch, guest->memory_bytes))
                  : NULL);
    add_trait(a, traits, "model", "", or_else(j->model_label, j->plan->name));
    add_trait(a, traits, "engine", "", j->plan->runner);
    if (plan_has_arguments(j->plan))
        add_trait(a, traits, "arguments", "",
                  with_files(scratch, join(scratch, j->plan->command, " "), j->plan->files));
    add_trait(a, traits, "build", "", label_build(j, j->build));
    add_trait(a, traits, "host_os", "host ", host ? host->os_version : NULL);
    add_trait(a, traits, "guest_os", "guest ", guest ? guest->os_version : NULL);
    add_trait(a, traits, "shim", "shim ", j->shim_sha256 ? format(scratch, "%.8s", j->shim_sha256) : NULL);
    add_trait(a, traits, "profile", "",
              j->record->imported
                  ? NULL
                  : format(scratch, "%s profile", profile_name(&j->plan->core[UNLOCKED].shim)));
}

void describe_environment(Arena *a, const Judgement *j, Facts *facts) {
    Arena *scratch = j->arena;
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    const Pin *build = record_any_pin(j->record, "build");
    add_fact(a, facts, FACT_HOST_OS, machine_system(scratch, host));
    add_fact(a, facts, FACT_GUEST_OS, machine_system(scratch, guest));
    add_fact(a, facts, FACT_IMAGE, guest ? guest->image : NULL);
    add_fact(a, facts, FACT_MANAGER,
             guest && guest->manager
                 ? format(scratch, "%s %s", guest->manager, or_else(guest->manager_version, ""))
                 : NULL);
    const char *version = or_else(j->build, build ? build->reported : NULL);
    add_fact(a, facts, FACT_BUILD,
             build && version ? format(scratch, "%s (%s)", version, build_label(j)) : version);
    add_fact(a, facts, FACT_BUILD_FILES, short_hash(scratch, build ? build->start : NULL));
    add_fact(a, facts, FACT_MODEL, short_hash(scratch, j->model_sha256));
    add_fact(a, facts, FACT_SHIM, short_hash(scratch, j->shim_sha256));
    add_fact(a, facts, FACT_PROFILE,
             j->record->imported ? NULL : profile_name(&j->plan->core[UNLOCKED].shim));
    add_fact(a, facts, FACT_GUEST_SIZE, machine_size(scratch, guest));
    add_fact(a, facts, FACT_PREFERENCE, host ? host->preference : NULL);
    add_fact(a, facts, FACT_SETTINGS, plan_settings(scratch, j->plan));
    if (facts->count)
        LAST(*facts).redaction = j->record->format;
    EACH (file, j->plan->files) {
        const Pin *pin = record_any_pin(j->record, file->key);
        bool taken = name_index(file->key, fact_names, (int)COUNT(fact_names)) >= 0;
        add_named_fact(a, facts, FACT_FILE,
                       format(a, "%s%s%s", taken ? "the file " : "", file->key,
                              pin && pin->scheme ? format(scratch, " (%s)", pin->scheme) : ""),
                       short_hash(scratch, pin ? pin->start : NULL));
    }
    // Digests can be compared only if they were made with the same key, so the key is part of the fact's
    // name.
    const char *digest = text_after(j->record->withheld, " ");
    add_named_fact(a, facts, FACT_SETTINGS,
                   format(a, "withheld values (key %.6s)", or_else(j->record->withheld, "")), digest);
    static const char *const keys[CORE_ARM_COUNT] = {"stock capabilities", "unlocked capabilities",
                                                     "host capabilities"};
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
        // Only the capabilities that the probe also prints are used, so that a night with no stock trials
        // gives the same text as one with them.
        Capabilities c = arm_capabilities(j, &j->plan->core[role]);
        if (!isnan(c.apple_family))
            add_named_fact(
                a, facts, FACT_CAPABILITIES, keys[role],
                format(scratch, "%s, Metal family %s%s%s", family_name(scratch, c.apple_family),
                       family_name(scratch, c.metal_family),
                       isnan(c.threadgroup_memory)
                           ? ""
                           : format(scratch, ", %s threadgroup", human_size(scratch, c.threadgroup_memory)),
                       role != STOCK && c.tensor > 0 ? ", tensor" : ""));
    }
}

void describe_reported(Arena *a, const Judgement *j, Facts *facts) {
    const ParsedProcess *trial = NULL;
    EACH (each, j->trials)
        trial = is_kept_trial(each) && each->output.rows.count ? each : trial;
    if (!trial)
        return;
    // A setting that differs between the rows belongs to a workload, and is in that workload's name.
    EACH (setting, trial->output.rows.at->settings) {
        bool is_shared =
            !among(setting->key, "n_prompt n_gen n_depth") && !starts_with(setting->key, "model_");
        EACH (row, trial->output.rows)
            is_shared &= equal(pair_value(row->settings, setting->key), setting->value);
        if (is_shared)
            add_named_fact(a, facts, FACT_SETTINGS, text_copy(a, setting->key), setting->value);
    }
}

Pairs origin_of(Arena *a, const Judgement *j, const char *name) {
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    const Pin *build = record_any_pin(j->record, "build");
    const Pair fields[] = {
        {"bundle", name},
        {"model", j->model_label},
        {"chip", j->chip},
        {"host_os", host ? host->os_version : NULL},
        {"guest_os", guest ? guest->os_version : NULL},
        {"build", j->build_number > 1 ? format(j->arena, "b%d", j->build_number)
                  : build && j->build_pinned
                      ? build->name
                      : or_else(j->build,
                                build ? or_else(build->reported, short_hash(j->arena, build->start)) : NULL)},
        {"created", utc_time(j->arena, j->record->began)},
    };
    Pairs origin = {0};
    for (size_t i = 0; i < COUNT(fields); i++)
        PUSH(a, origin, (Pair){fields[i].key, text_copy(a, fields[i].value)});
    return origin;
}

Fact *fact_named(Facts facts, const char *name) {
    EACH (fact, facts)
        if (equal(fact->name, name))
            return fact;
    return NULL;
}

// If the text starts with a placeholder that redaction left, such as <secret>, returns its length. Otherwise
// returns 0.
static size_t mark_size(const char *text) {
    if (starts_with(text, "/" FOLDERS_MARK "/"))
        return strlen("/" FOLDERS_MARK);
    size_t size = *text == '<' ? 1 + strspn(text + 1, "abcdefghijklmnopqrstuvwxyz") : 0;
    return size > 1 && text[size] == '>' ? size + 1 : 0;
}

// Whether redacting more of `plain` could have given `marked`. A placeholder matches any part of one word.
static bool could_be(const char *marked, const char *plain) {
    for (; !mark_size(marked); marked++, plain++)
        if (*marked != *plain || !*marked)
            return *marked == *plain;
    // Any text after the placeholder, up to the next space or placeholder, must also be in this word of
    // `plain`. The placeholder matches whatever comes before that text.
    marked += mark_size(marked);
    size_t tail = strcspn(marked, " <"), word = strcspn(plain, " ");
    const char *rest = marked[tail] == '<' ? memmem(plain, word, marked, tail)
                       : tail <= word      ? plain + word - tail
                                           : NULL;
    return rest && could_be(marked, rest);
}

// Releases differ in what they redact, so settings from different formats are equal if they differ only by
// redaction. That hides no change in a withheld value, since those values have a fact of their own.
static bool is_same_fact(const Fact *one, const Fact *other) {
    if (equal(one->value, other->value))
        return true;
    return one->kind == FACT_SETTINGS && one->redaction != other->redaction &&
           (could_be(one->value, other->value) || could_be(other->value, one->value));
}

Differences environment_changes(Arena *a, Facts before, Facts now) {
    Differences changes = {0};
    EACH (fact, now) {
        const Fact *old = fact_named(before, fact->name);
        if (old && !is_same_fact(old, fact))
            PUSH(a, changes,
                 (Difference){
                     .what = fact->name, .before = old->value, .now = fact->value, .kind = fact->kind});
    }
    return changes;
}
