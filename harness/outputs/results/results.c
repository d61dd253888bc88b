// Checking output by its results: what a command prints and writes, or what a server replies.
//
// The reference is the host, or stock where there is no host. It is used only if it gives the same results in
// two runs. Results are compared by name, since a server's arms may be sent different numbers of requests.

#include "base/encoding.h"
#include "engine/engine.h"
#include "machine/chip.h"
#include "outputs/logprobs/first_difference.h"
#include "outputs/logprobs/logprobs.h"
#include "outputs/results/leftovers.h"

#include <math.h>
#include <string.h>

// A short excerpt of the line, starting a little before `position`, where it differs.
static const char *excerpt(Arena *a, const char *line, size_t position) {
    enum { BEFORE = 20, SHOWN = 60 };
    size_t from = position > BEFORE ? position - BEFORE : 0, size = strcspn(line + from, "\n");
    if (!*line)
        return "(nothing more)";
    return printable(a, format(a, "%s%.*s%s", from ? "..." : "", (int)(size < SHOWN ? size : SHOWN),
                               line + from, size > SHOWN ? "..." : ""));
}

// Returns a finding that shows where two results with the same name differ. `one` and `other` name the arms
// or runs that gave them.
static const Finding *difference(Arena *a, const char *one, const Result *expected, const char *other,
                                 const Result *got) {
    if (!expected->text || !got->text || equal(expected->text, got->text))
        return FINDING(a, BYTES_DIFFER, .texts = {expected->name, one, other});
    size_t line = 1, start = 0, at = shared_bytes(expected->text, got->text);
    for (size_t i = 0; i < at; i++)
        if (expected->text[i] == '\n') {
            line++;
            start = i + 1;
        }
    const Finding *texts = FINDING(a, TEXTS_DIFFER,
                                   .texts = {one, excerpt(a, expected->text + start, at - start), other,
                                             excerpt(a, got->text + start, at - start)});
    return FINDING(a, LINE_DIFFERS, .texts = {expected->name}, .numbers = {(double)line}, .cause = texts);
}

static Runs runs_of(const Judgement *j, ProcessKind kind, Role role) {
    Runs runs = {0};
    ParsedProcesses all = kind == KIND_TRIAL ? j->trials : j->untimed;
    EACH (seen, all)
        if (seen->process->kind == kind && seen->arm->role == role && !seen->failure)
            PUSH(j->arena, runs, seen);
    return runs;
}

// Returns the run's result that has the same name as `result`, or NULL.
static const Result *counterpart(const ParsedProcess *run, const Result *result) {
    EACH (other, run->output.results)
        if (equal(other->name, result->name))
            return other;
    return NULL;
}

// A missing hash is not a difference. Bundles from earlier releases have none, and the check is already
// unknown for that reason.
static bool is_same(const Result *one, const Result *other) {
    return equal(one->text, other->text) &&
           (!one->sha256 || !other->sha256 || equal(one->sha256, other->sha256));
}

// From worst to best.
typedef enum { NEVER_ASKED, DIFFERS, SAME } Agreement;

static Agreement agreement(Runs reference, const Result *got) {
    Agreement best = NEVER_ASKED;
    for (size_t i = 0; i < reference.count && best != SAME; i++) {
        const Result *expected = counterpart(reference.at[i], got);
        best = !expected ? best : is_same(expected, got) ? SAME : DIFFERS;
    }
    return best;
}

typedef struct {
    Judgement *j;
    CheckResult *c;
    Role role; // of the reference
    Runs reference, stock, unlocked;
    bool has_same_kernels; // the reference has the unlocked guest's kernels
} Comparing;

// The difference between the result and the reference's, or NULL if they agree.
static const Finding *departure(const Comparing *m, const char *reference, const char *whose,
                                const Result *got) {
    const Result *expected = counterpart(m->reference.at[0], got);
    return expected && agreement(m->reference, got) == DIFFERS
               ? difference(m->j->arena, reference, expected, whose, got)
               : NULL;
}

// Returns why rounding does not explain a reply that differs, or NULL if it does. Stock uses different
// kernels from the reference, so its own logprobs are not compared.
static const Finding *why_unexplained(const Comparing *m, Role role, const Result *got) {
    const Result *expected = counterpart(m->reference.at[0], got);
    // A token is at least one byte long, so this many tokens reach past the first difference.
    int tokens = (int)shared_bytes(expected->text, got->text) + 2;
    const Logprobs *reference = logprobs_of(m->j, m->role, got->request, tokens);
    const Logprobs *own = role == UNLOCKED ? logprobs_of(m->j, role, got->request, tokens) : NULL;
    if (!reference || (role == UNLOCKED && !own))
        return FINDING(m->j->arena, ODDS_NOT_ON_RECORD);
    return why_not_rounding(m->j->arena, reference, own, expected->text, got->text, MOST_DRIFT);
}

// Returns how many of `runs` agree with the reference on the result with this name. Sets *asked to how many
// of them have such a result at all.
static size_t count_agreeing(const Comparing *m, Runs runs, const Result *result, size_t *asked) {
    size_t agreeing = 0;
    *asked = 0;
    EACH (run, runs) {
        const Result *got = counterpart(*run, result);
        *asked += got != NULL;
        agreeing += got && agreement(m->reference, got) > DIFFERS;
    }
    return agreeing;
}

// The shim is blamed only if stock gave the host's result for the same request. A reply that may vary by
// itself (`may_race`) must also differ in every unlocked run.
static bool is_the_shims_doing(const Comparing *m, const Result *result) {
    size_t stocks, unlockeds;
    bool stock_agrees = count_agreeing(m, m->stock, result, &stocks) == stocks && stocks > 0;
    bool always = count_agreeing(m, m->unlocked, result, &unlockeds) == 0 && unlockeds > 1;
    return m->has_same_kernels && stock_agrees && (always || !result->may_race);
}

static const Finding *why_unrepeatable(const Comparing *m) {
    EACH (run, m->reference)
        EACH (got, (*run)->output.results) {
            const Result *first = counterpart(m->reference.at[0], got);
            if (first && !got->may_race && !is_same(first, got))
                return difference(m->j->arena, "one run", first, "another", got);
        }
    return NULL;
}

// Checks the results of the unlocked arm's warm-up run. A first run may print more than later ones, such as a
// line about compiling shaders. So it may differ from the reference, if it matches the warm-up of another
// arm.
static void check_warm_ups(const Comparing *m) {
    Runs others = runs_of(m->j, KIND_WARM_UP, HOST), stocks = runs_of(m->j, KIND_WARM_UP, STOCK);
    Runs own = runs_of(m->j, KIND_WARM_UP, UNLOCKED);
    EACH (run, stocks)
        PUSH(m->j->arena, others, *run);
    EACH (run, own)
        EACH (got, (*run)->output.results) {
            const Finding *found = departure(m, role_names[m->role], "unlocked's untimed first run", got);
            if (found && agreement(others, got) != SAME)
                DOUBTS(m->c, OUTPUT_DIFFERS, .cause = found);
        }
}

// Returns a copy of `outer` whose cause is `difference`, or `difference` itself if `outer` is NULL.
static const Finding *with_why(Arena *a, const Finding *difference, const Finding *outer) {
    if (!outer)
        return difference;
    Finding both = *outer;
    both.cause = difference;
    return finding_new(a, both);
}

// When it is asked for logprobs, even a sound host may break an early tie differently, and so never reach the
// token at which the timed replies differ. This reports a doubt if such replies outnumber the others.
static void check_reach_of_logprobs(const Comparing *m, bool may_race) {
    const Result *unreached = NULL;
    int balance = 0;
    EACH (run, m->unlocked)
        EACH (got, (*run)->output.results) {
            if (!got->request || got->may_race != may_race)
                continue;
            const Logprobs *logprobs =
                agreement(m->reference, got) == DIFFERS ? logprobs_of(m->j, m->role, got->request, 0) : NULL;
            const Result *expected = counterpart(m->reference.at[0], got);
            bool stops_short =
                logprobs && expected && logprobs_stop_short(logprobs, expected->text, got->text);
            unreached = stops_short ? got : unreached;
            balance += stops_short ? -1 : 1;
        }
    if (unreached && balance < 0)
        DOUBTS(m->c, RACE_NOT_EXPLAINED, .texts = {unreached->name});
}

// Compares each unlocked result with the reference's. Returns how many differ only by rounding.
static int check_unlocked(const Comparing *m) {
    Arena *a = m->j->arena;
    int close = 0;
    EACH (run, m->unlocked)
        EACH (got, (*run)->output.results) {
            if (agreement(m->reference, got) == NEVER_ASKED)
                DOUBTS(m->c, RESULT_NOT_COMPARED, .texts = {role_names[m->role], got->name});
            const Finding *found = departure(m, role_names[m->role], "unlocked", got);
            const Finding *why = found && got->request ? why_unexplained(m, UNLOCKED, got) : NULL;
            bool is_unknown = why && (why->reason == ODDS_NOT_ON_RECORD || why->reason == NO_PROBABILITIES);
            close += found && got->request && !why;
            if (!found || (got->request && !why))
                continue;
            if (why && why->reason == ODDS_NOT_ON_RECORD && got->may_race)
                DOUBTS(m->c, RACE_NOT_EXPLAINED, .texts = {got->name});
            else if (!is_unknown && is_the_shims_doing(m, got))
                FAILS(m->c, SHIM_CHANGES_OUTPUT, .blame = BLAME_SHIM,
                      .cause = with_why(a, departure(m, "stock and host", "unlocked", got), why));
            else
                DOUBTS(m->c, OUTPUT_DIFFERS, .cause = with_why(a, found, why));
        }
    return close;
}

static const Finding *stocks_departure(const Comparing *m) {
    const Finding *first = NULL;
    EACH (run, m->stock)
        EACH (got, (*run)->output.results) {
            const Finding *found = m->role == STOCK ? NULL : departure(m, role_names[m->role], "stock", got);
            if (found && (!got->request || why_unexplained(m, STOCK, got)))
                first = either(first, found);
        }
    return first;
}

static void check_recorded(const Comparing *m, Runs runs) {
    EACH (run, runs) {
        const Output *output = &(*run)->output;
        if (output->unrecorded)
            DOUBTS(m->c, RESULTS_UNRECORDED, .who = (*run)->who, .texts = {output->unrecorded});
        if (output->blank || output->is_empty)
            DOUBTS(m->c, RESULT_IS_BLANK, .who = (*run)->who,
                   .texts = {or_else(output->blank, "stdout, and any file that the command wrote,")});
    }
}

// The reference needs two runs, to show that its results repeat. If it has only one trial, this adds its
// warm-up run or a stock trial that gave the same results.
static void add_second_witness(Comparing *m) {
    Runs others = runs_of(m->j, KIND_WARM_UP, m->role);
    EACH (run, m->stock)
        if (m->role == HOST)
            PUSH(m->j->arena, others, *run);
    EACH (run, others) {
        bool agrees = m->reference.count == 1 && (*run)->output.results.count;
        EACH (got, (*run)->output.results)
            agrees = agrees && (got->may_race || agreement(m->reference, got) == SAME);
        if (agrees)
            PUSH(m->j->arena, m->reference, *run);
    }
}

// Gathers the runs to compare. From the M5 on, the host's trials use tensor kernels that no guest has, so the
// reference is the host's extra runs with those kernels turned off.
static Comparing choose_runs(Judgement *j, CheckResult *c) {
    Comparing m = {.j = j, .c = c, .role = plan_role(j->plan, HOST) ? HOST : STOCK};
    m.stock = runs_of(j, KIND_TRIAL, STOCK);
    m.unlocked = runs_of(j, KIND_TRIAL, UNLOCKED);
    m.reference = runs_of(j, KIND_NO_TENSOR_PATH, HOST);
    bool has_other_kernels =
        !j->plan->rehearsal && j->plan->engine->without_tensor_path && chip_has_tensor_path(j->chip);
    m.has_same_kernels = m.role == HOST && (m.reference.count > 1 || !has_other_kernels);
    if (m.reference.count < 2)
        m.reference = runs_of(j, KIND_TRIAL, m.role);
    add_second_witness(&m);
    return m;
}

static const Finding *check(Judgement *j, CheckResult *c, const Finding *passed) {
    (void)passed;
    Arena *a = j->arena;
    Comparing m = choose_runs(j, c);
    const char *reference = role_names[m.role];
    if (m.reference.count < 2) {
        if (!plan_role(j->plan, m.role))
            doubt_missing_arm(j, c, m.role);
        else
            DOUBTS(c, j->plan->rounds >= 2 ? TOO_FEW_TO_REPEAT : TOO_FEW_ASKED_TO_REPEAT,
                   .texts = {reference});
        return NULL;
    }
    leftovers_adopt(j, m.reference);
    const Finding *unrepeatable = why_unrepeatable(&m);
    if (unrepeatable) {
        DOUBTS(c, OUTPUT_NEVER_REPEATS, .texts = {reference}, .cause = unrepeatable);
        return NULL;
    }
    doubt_if_unlocked_did_nothing(j, c);
    int close = check_unlocked(&m);
    check_reach_of_logprobs(&m, false);
    check_reach_of_logprobs(&m, true);
    check_warm_ups(&m);
    check_recorded(&m, m.reference);
    check_recorded(&m, m.unlocked);
    j->stock_fault = either(j->stock_fault, stocks_departure(&m));

    OutputMatch match = m.role == STOCK ? MATCH_STOCK : close ? MATCH_CLOSE : MATCH_IDENTICAL;
    j->match = match > j->match ? match : j->match;
    EACH (run, m.unlocked)
        j->checked_context = (int)fmax(j->checked_context, (*run)->output.context);
    return FINDING(a, close ? SAME_BUT_FOR_TIES : SAME_OUTPUT, .texts = {reference},
                   .numbers = {(double)m.unlocked.count, close});
}

static bool applies(const Plan *plan) {
    return plan->compare_output;
}

// On an M5 or later, asks for two host runs with the tensor path turned off, so that the host uses the
// guest's kernels. It takes two runs to show that the results repeat.
static Steps pending(Arena *a, const Record *record, Moment moment) {
    Steps steps = {0};
    int wanted =
        moment == BEFORE_HOST_TRIALS && !record->plan.rehearsal && variable_for_reference(record) ? 2 : 0;
    // A run that failed before the benchmark was resumed is not counted, since the cause may have been fixed.
    EACH (process, record->untimed)
        wanted -= process->kind == KIND_NO_TENSOR_PATH &&
                  (process->exit == 0 || process->started >= record->resumed_at);
    for (; wanted > 0; wanted--)
        PUSH(a, steps, (Step){.kind = KIND_NO_TENSOR_PATH, .role = HOST});
    return steps;
}

extern const struct OutputIo results_io;

const OutputCheck output_results = {
    .io = &results_io, .applies = applies, .check = check, .is_judged_first = true, .pending = pending};
