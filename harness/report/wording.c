// Fills in the templates of judge/reasons.def.
#include "report/wording.h"

#include "compare/comparison.h"

#include <string.h>

static const char *const sentences[] = {
#define REASON(name, sentence) sentence,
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
    [UNCHANGED] = "unchanged",           [IMPROVED] = "improved",
    [REGRESSED] = "regressed",           [INCONCLUSIVE] = "inconclusive",
    [REPRODUCED] = "reproduced",         [DIFFERENT] = "different",
    [NOT_COMPARABLE] = "not-comparable", [NO_BASELINE] = "no-baseline",
    [NOT_JUDGED] = "rejected",           [NOT_RUN] = "failed",
};

static const char *subject_words(Arena *a, const Subject *subject) {
    const char *arm = or_else(subject->arm, "?");
    if (subject->imported)
        return format(a, "%s file %d", arm, subject->round);
    if (subject->kind == KIND_TRIAL)
        return format(a, "the %s trial of round %d", arm, subject->round);
    return format(a, "the %s %s", arm, subject->kind == KIND_PROBE ? "probe" : "score");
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

// `name` is what stands between braces in a template.
static const char *placeholder(Arena *a, const Finding *finding, const char *name) {
    const char *style = after(name, ":");
    if (equal(name, "who"))
        return subject_words(a, &finding->subject);
    if (equal(name, "other"))
        return subject_words(a, &finding->other);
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
        add_bytes(&b, rest, (size_t)(open - rest));
        add(&b, placeholder(a, finding, copy_n(a, open + 1, strcspn(open + 1, "}"))));
    }
    add(&b, rest);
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

const char *match_words(OutputMatch match) {
    static const char *const words[] = {[MATCH_IDENTICAL] = "identical to the host",
                                        [MATCH_CLOSE] = "close to the host",
                                        [MATCH_CPU] = "close to the CPU",
                                        [MATCH_STOCK] = "identical to stock",
                                        [MATCH_UNPROVEN] = NULL};
    return words[match];
}

const char *verdict_sentence(const Judgement *j) {
    Arena *a = j->arena;
    if (j->verdict != CERTIFIED)
        return describe(a, j->cause);
    return format(a, "shim %.12s works on %s, with host %s and guest %s; its output is %s", j->shim_sha256,
                  or_else(j->chip, "?"), or_else(machine_system(a, record_host(j->record)), "?"),
                  or_else(machine_system(a, record_guest(j->record)), "?"),
                  or_else(match_words(j->match), "sound"));
}

const char *verdict_word(const Summary *summary) {
    if (summary->damage)
        return "damaged";
    return summary->failure ? outcome_names[NOT_RUN] : verdict_names[summary->verdict];
}
