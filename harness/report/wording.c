// Fills in the templates of judge/reasons.def.
#include "report/wording.h"

#include "base/phrase.h"
#include "compare/comparison.h"

#include <math.h>
#include <string.h>

static const char *const sentences[] = {
#define REASON(name, class, sentence) sentence,
#include "judge/reasons.def"
#undef REASON
};

const char *const verdict_names[VERDICT_COUNT] = {
    [CERTIFIED] = "certified", [PARTIAL] = "partial", [REHEARSAL] = "rehearsal", [REJECTED] = "rejected"};
const char *const status_names[] = {[UNJUDGED] = "unknown",
                                    [PASSED] = "pass",
                                    [UNKNOWN] = "unknown",
                                    [FAILED] = "fail",
                                    [SKIPPED] = "skipped"};
const char *const outcome_names[] = {
    [UNCHANGED] = "unchanged",
    [IMPROVED] = "improved",
    [REGRESSED] = "regressed",
    [INCONCLUSIVE] = "inconclusive",
    [REPRODUCED] = "reproduced",
    [DIFFERENT] = "different",
    [NOT_COMPARABLE] = "not-comparable",
    [NO_BASELINE] = "no-baseline",
    [NOT_JUDGED] = "rejected",
    [NOT_RUN] = "failed",
    [DIPPED] = "dipped",
    [UNCERTIFIED] = "partial",
};

const char *const effect_names[] = {[EFFECT_UNCLEAR] = "unclear",
                                    [EFFECT_FASTER] = "faster",
                                    [EFFECT_SLOWER] = "slower",
                                    [EFFECT_FLAT] = "flat"};

static const char *process_words(Arena *a, const ProcessName *who) {
    const char *arm = or_else(who->arm, "?");
    if (who->is_served)
        return "the server";
    if (who->imported)
        return format(a, "%s file %d", arm, who->round);
    if (who->kind == KIND_TRIAL)
        return format(a, "the %s trial of round %d", arm, who->round);
    if (who->kind == KIND_CONTEXT)
        return format(a, "the %s server with a full context", arm);
    if (kind_runs_program(who->kind))
        return format(a, "the untimed %s run", arm);
    if (kind_score_path(who->kind) != ON_DEVICE)
        return "the CPU's output check";
    return format(a, "the %s %s", arm, who->kind == KIND_PROBE ? "probe" : "output check");
}

static const char *number_words(Arena *a, double number, const char *style) {
    if (!style)
        return format(a, "%.10g", number);
    if (equal(style, "s"))
        return number == 1 ? "" : "s";
    if (equal(style, "size"))
        return human_size(a, number);
    if (equal(style, "time"))
        return human_duration(a, number);
    if (equal(style, "family"))
        return family_name(a, number);
    if (equal(style, "change"))
        return format(a, "%+.1f", number);
    if (equal(style, "figure"))
        return format(a, "%.4g", number);
    if (equal(style, "kld"))
        return format(a, "%.*f", number < 0.001 ? 6 : 4, number);
    return format(a, "%.*f", equal(style, "tenths"), number);
}

// Returns the text that replaces {name} in the finding's template.
static const char *placeholder(Arena *a, const Finding *finding, const char *name) {
    const char *style = text_after(name, ":");
    if (equal(name, "who"))
        return process_words(a, &finding->who);
    if (equal(name, "other"))
        return process_words(a, &finding->other);
    if (equal(name, "why"))
        return or_else(describe(a, finding->cause), "");
    if (is_digit(*name))
        return number_words(a, finding->numbers[*name - '0'], style);
    const char *text = or_else(finding->texts[*name - 'a'], "unknown");
    return equal(style, "hash") ? format(a, "%.12s", text) : text;
}

const char *describe(Arena *a, const Finding *finding) {
    if (!finding)
        return NULL;
    Buffer b = {.arena = a};
    const char *rest = sentences[finding->reason];
    for (const char *open; (open = strchr(rest, '{')); rest = strchr(open, '}') + 1) {
        buffer_add_bytes(&b, rest, (size_t)(open - rest));
        buffer_add(&b, placeholder(a, finding, copy_n(a, open + 1, strcspn(open + 1, "}"))));
    }
    buffer_add(&b, rest);
    return buffer_text(&b);
}

Strings describe_all(Arena *a, Findings findings) {
    Strings lines = {0};
    EACH (finding, findings) {
        const char *line = describe(a, *finding);
        if (!has_string(lines, line))
            PUSH(a, lines, line);
    }
    return lines;
}

static const char *match_words(OutputMatch match) {
    static const char *const words[] = {[MATCH_IDENTICAL] = "identical to the host",
                                        [MATCH_CLOSE] = "close to the host",
                                        [MATCH_CPU] = "close to the CPU",
                                        [MATCH_STOCK] = "identical to stock",
                                        [MATCH_UNPROVEN] = NULL};
    return words[match];
}

// Such as "pp512 is 11.1x faster and tg128 is flat"; NULL if stock and unlocked share no figure.
static const char *effect_words(const Judgement *j) {
    enum { MOST_NAMED = 4 };
    Arena *a = j->arena;
    Strings parts = {0};
    size_t more = 0;
    EACH (workload, j->workloads) {
        const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
        if (!unlocked || isnan(unlocked->over_stock.value) || equal(workload->unit, SHARE_UNIT))
            continue;
        double ratio = unlocked->over_stock.value;
        const char *word = effect_names[workload->effect];
        if (workload->effect == EFFECT_FASTER || workload->effect == EFFECT_SLOWER)
            word = format(a, "%.*fx %s", fmax(ratio, 1 / ratio) < 2 ? 2 : 1, fmax(ratio, 1 / ratio), word);
        if (parts.count < MOST_NAMED && isnan(unlocked->over_stock.low))
            PUSH(a, parts, format(a, "%s measured %.2fx with no interval", workload->name, ratio));
        else if (parts.count < MOST_NAMED)
            PUSH(a, parts,
                 format(a, "%s %s", workload->name,
                        workload->effect == EFFECT_UNCLEAR ? "shows no clear change"
                                                           : format(a, "is %s", word)));
        else
            more++;
    }
    if (more)
        PUSH(a, parts, format(a, "and the table has %zu more", more));
    return parts.count ? join(a, parts, parts.count == 2 ? " and " : ", ") : NULL;
}

const char *output_words(const Judgement *j) {
    Arena *a = j->arena;
    if (!match_words(j->match))
        return NULL;
    return format(a, "%s%s%s", match_words(j->match),
                  j->checked_context ? format(a, " at up to %d tokens of context", j->checked_context) : "",
                  j->mends ? ", and stock's is not, so the shim fixes it" : "");
}

const char *const kernel_status_names[KERNEL_STATUS_COUNT] = {[KERNEL_IDENTICAL] = "identical",
                                                              [KERNEL_CLOSE] = "close",
                                                              [KERNEL_NOT_RUN] = "not run",
                                                              [KERNEL_DIFFERS] = "differs"};

const char *kernels_text(Arena *a, KernelCounts counts) {
    Strings parts = {0};
    for (KernelStatus status = KERNEL_IDENTICAL; status < KERNEL_STATUS_COUNT; status++)
        if (counts.with[status])
            PUSH(a, parts,
                 format(a, "%zu %s", counts.with[status],
                        status == KERNEL_DIFFERS && counts.with[status] > 1 ? "differ"
                                                                            : kernel_status_names[status]));
    return parts.count ? join(a, parts, ", ") : NULL;
}

static const char *certificate_words(const Judgement *j) {
    Arena *a = j->arena;
    return format(a, "Shim %.12s %s on %s, with host %s and guest %s", j->shim_sha256,
                  j->not_needed ? "does no harm" : "works", or_else(j->chip, "?"),
                  or_else(machine_system(a, record_host(j->record)), "?"),
                  or_else(machine_system(a, record_guest(j->record)), "?"));
}

// For a partial run: says whether the shim works and whether the speeds are clean, and then anything else
// that keeps it from being certified.
static const char *answers_in_words(const Judgement *j) {
    Arena *a = j->arena;
    Buffer b = {.arena = a};
    if (j->works == WORKS_YES)
        buffer_addf(&b, "the shim %s on this %s, and the output is %s",
                    j->not_needed ? "does no harm" : "works", or_else(j->chip, "Mac"),
                    or_else(output_words(j), "sound"));
    else
        buffer_addf(&b, "we can't tell that the shim works here, because %s", describe(a, j->why_unsure));
    if (j->speeds == SPEEDS_ROUGH)
        buffer_addf(&b, ". The speeds are rough, because %s", describe(a, j->why_rough));
    else if (j->speeds == SPEEDS_CLEAN)
        buffer_add(&b, ". The speeds are clean");
    if (j->cause->reason == ONLY_WITH_SHIM)
        buffer_addf(&b, ". There is no speed-up, since %s", describe(a, j->cause));
    else if (!j->why_unsure && !j->why_rough)
        buffer_addf(&b, ". There is no certificate, because %s",
                    describe(a, either(j->cause->cause, j->cause)));
    return buffer_text(&b);
}

static const char *why_not_certified(const Judgement *j) {
    Arena *a = j->arena;
    if (j->verdict == PARTIAL && !j->record->imported)
        return answers_in_words(j);
    if (j->verdict != REJECTED || j->plan->rehearsal || j->record->imported)
        return describe(a, j->cause);
    return format(a, "%s. So %s, and the speeds do not count", describe(a, j->cause),
                  j->shim_failed ? "the shim does not work here"
                                 : "this run does not show that the shim works");
}

static const char *what_was_found(const Judgement *j) {
    Arena *a = j->arena;
    if (j->kernels.count && j->verdict == CERTIFIED)
        return format(a, "%zu kernels were compared with the host's: %s. %s", j->kernels.count,
                      kernels_text(a, j->kernel_counts), certificate_words(j));
    if (j->kernels.count)
        return format(a, "%s. Of %zu kernels: %s",
                      j->verdict == PARTIAL ? answers_in_words(j) : describe(a, j->cause), j->kernels.count,
                      kernels_text(a, j->kernel_counts));
    if (j->verdict == REHEARSAL && equal(j->plan->name, "rehearsal"))
        return "metalproof works on this machine. It ran a tiny model with and without the shim, "
               "and saved the evidence. No VM took part, so the shim had nothing to speed up: any difference "
               "in the speeds is noise, and nothing is certified";
    const char *effects = j->verdict == REJECTED ? NULL : effect_words(j);
    if (j->verdict != CERTIFIED)
        return format(a, "%s%s", why_not_certified(j),
                      effects ? format(a, ". With the shim, %s", effects) : "");
    return format(a, "with the shim, %s. The output is %s. %s", or_else(effects, "the work runs"),
                  or_else(output_words(j), "sound"), certificate_words(j));
}

const char *verdict_sentence(const Judgement *j) {
    // Say first that the shim is not needed, unless the shim failed: the cause of that rejection says so
    // already.
    if (!j->not_needed || j->shim_failed)
        return what_was_found(j);
    return format(j->arena, "%s; %s", describe(j->arena, j->not_needed), what_was_found(j));
}

const char *verdict_word(const Summary *summary) {
    if (summary->damage)
        return "damaged";
    return summary->failure ? outcome_names[NOT_RUN] : verdict_names[summary->verdict];
}

const char *standing_words(Arena *a, const Summary *summary) {
    bool only_works = summary->verdict == PARTIAL && summary->works == WORKS_YES;
    return format(a, "%s%s", only_works ? "works" : verdict_word(summary),
                  summary->speeds == SPEEDS_ROUGH ? ", rough speeds" : "");
}
