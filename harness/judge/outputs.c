// The reference is the host, or stock where there is no host. It only counts if it repeats itself.
#include "judge/outputs.h"

#include "base/encoding.h"

#include <string.h>

typedef struct {
    const char *first; // NULL when the arm gave no result
    const char *other; // the first text that is not the expected one, or NULL
    int trials;
} Texts;

// A server's text has a reply for each sample, and arms may take different numbers of those.
static bool same_text(bool grows, const char *one, const char *other) {
    return grows && *one && *other ? starts_with(one, other) || starts_with(other, one) : equal(one, other);
}

// With a NULL `expected`, the arm is held against its own first text.
static Texts texts_of(const Judgement *j, Role role, const char *expected) {
    Texts texts = {0};
    EACH (trial, j->trials) {
        if (trial->arm->role != role || !is_successful_trial(trial))
            continue;
        const char *text = or_else(trial->output.text, "");
        texts.first = or_else(texts.first, text);
        texts.trials++;
        if (!texts.other && !same_text(trial->output.text_grows, text, or_else(expected, texts.first)))
            texts.other = text;
    }
    return texts;
}

// A little of the line, from shortly before the place at which it differs.
static const char *excerpt(Arena *a, const char *line, size_t place) {
    enum { BEFORE = 20, SHOWN = 60 };
    size_t from = place > BEFORE ? place - BEFORE : 0, size = strcspn(line + from, "\n");
    if (!*line)
        return "(nothing more)";
    return printable(a, format(a, "%s%.*s%s", from ? "..." : "", (int)(size < SHOWN ? size : SHOWN),
                               line + from, size > SHOWN ? "..." : ""));
}

static Finding difference(Arena *a, Reason reason, Role reference, const char *expected, const char *got) {
    size_t line = 1, start = 0, at = 0;
    for (; expected[at] && expected[at] == got[at]; at++)
        if (expected[at] == '\n') {
            line++;
            start = at + 1;
        }
    return (Finding){.reason = reason,
                     .texts = {role_names[reference], excerpt(a, expected + start, at - start),
                               excerpt(a, got + start, at - start)},
                     .numbers = {(double)line}};
}

static void compare_with_reference(Judgement *j, CheckResult *c, Role reference, const char *expected) {
    Arena *a = j->arena;
    Texts unlocked = texts_of(j, UNLOCKED, expected), stock = texts_of(j, STOCK, expected);
    if (stock.other)
        PUSH(a, j->notes,
             finding_new(a, difference(a, STOCK_OUTPUT_DIFFERS, reference, expected, stock.other)));
    if (!unlocked.trials) {
        DOUBTS(c, NO_UNLOCKED_RESULT);
    } else if (!unlocked.other) {
        j->match = reference == HOST ? MATCH_IDENTICAL : MATCH_STOCK;
        PASSES(c, SAME_OUTPUT, .texts = {role_names[reference]},
               .numbers = {(double)split(a, expected, '\n').count, unlocked.trials});
    } else if (reference == HOST && stock.trials && !stock.other) {
        Finding changed = difference(a, SHIM_CHANGES_OUTPUT, reference, expected, unlocked.other);
        changed.blame = BLAME_SHIM;
        check_report(c, FAILED, changed);
    } else {
        check_report(c, UNKNOWN, difference(a, OUTPUT_DIFFERS, reference, expected, unlocked.other));
    }
}

void check_outputs(Judgement *j, CheckResult *c) {
    Role role = plan_role(j->plan, HOST) ? HOST : STOCK;
    Texts reference = texts_of(j, role, NULL);
    if (reference.trials < 2)
        DOUBTS(c, TOO_FEW_TO_REPEAT, .texts = {role_names[role]});
    else if (reference.other)
        check_report(c, UNKNOWN,
                     difference(j->arena, OUTPUT_NEVER_REPEATS, role, reference.first, reference.other));
    else if (!*reference.first && !texts_of(j, UNLOCKED, "").other)
        DOUBTS(c, NOTHING_PRINTED);
    else
        compare_with_reference(j, c, role, reference.first);
}
