#include "report/junit.h"

#include "base/withheld.h"
#include "judge/checks.h"
#include "redact/redact.h"
#include "report/comparison.h"
#include "report/wording.h"

typedef enum { CASE_PASSES, CASE_SKIPPED, CASE_FAILS } CaseResult;

typedef struct {
    Buffer cases;
    size_t tests, failures, skipped;
} Suite;

static CaseResult result_of_check(CheckStatus status, const Comparison *c) {
    bool is_accepted = c->kind == AGAINST_HISTORY && c->status == STATUS_OK;
    if (status == FAILED && !is_accepted)
        return CASE_FAILS;
    return status == PASSED ? CASE_PASSES : CASE_SKIPPED;
}

static CaseResult result_of_outcome(Outcome outcome) {
    if (outcome == REGRESSED || outcome == DIFFERENT || outcome == NOT_JUDGED || outcome == NOT_RUN)
        return CASE_FAILS;
    return outcome == INCONCLUSIVE || outcome == NOT_COMPARABLE ? CASE_SKIPPED : CASE_PASSES;
}

static void add_case(Suite *suite, const char *class, const char *name, CaseResult result,
                     const char *detail) {
    Arena *a = suite->cases.arena;
    detail = without_home(a, without_withheld(a, detail));
    suite->tests++;
    suite->failures += result == CASE_FAILS;
    suite->skipped += result == CASE_SKIPPED;
    buffer_addf(&suite->cases, "    <testcase classname=\"metalproof.%s\" name=\"%s\">", class,
                xml_escaped(a, name));
    if (result == CASE_PASSES)
        buffer_addf(&suite->cases, "<system-out>%s</system-out>", xml_escaped(a, detail));
    else
        buffer_addf(&suite->cases, "<%s message=\"%s\"/>", result == CASE_FAILS ? "failure" : "skipped",
                    xml_escaped(a, detail));
    buffer_add(&suite->cases, "</testcase>\n");
}

static void add_figures(Suite *suite, const Comparison *c) {
    Arena *a = suite->cases.arena;
    EACH (change, c->changes)
        add_case(suite, "figures", format(a, "%s %s", change->arm, change->workload),
                 change->decides ? result_of_outcome(change->outcome) : CASE_PASSES,
                 format(a, "%s: %s", outcome_names[change->outcome],
                        or_else(change_text(a, change->ratio.value), "not run")));
}

// Adds a case for the comparison as a whole where one is needed. A run with a nonzero exit code must have a
// failing case, even if its checks and figures were at worst skipped.
static void add_status(Suite *suite, const JunitSuite *run) {
    const Comparison *c = run->comparison;
    bool unsaid = c->kind == AGAINST_HISTORY && c->status != STATUS_OK && !suite->failures;
    if (unsaid || (!c->changes.count && !run->alone))
        add_case(suite, "figures", "comparison", unsaid ? CASE_FAILS : result_of_outcome(c->outcome),
                 night_headline(suite->cases.arena, c));
}

static const char *counts_of(const Suite *suite) {
    return format(suite->cases.arena, "tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\"",
                  suite->tests, suite->failures, suite->skipped);
}

static void add_suite(Suite *all, const JunitSuite *run) {
    Arena *a = all->cases.arena;
    Suite suite = {.cases.arena = a};
    for (size_t i = 0; run->judgement && i < run->judgement->checks.count; i++) {
        const CheckResult *result = &run->judgement->checks.at[i];
        add_case(&suite, "checks", result->check->id,
                 result_of_check(result->finding.status, run->comparison), describe(a, &result->finding));
    }
    add_figures(&suite, run->comparison);
    add_status(&suite, run);
    buffer_addf(&all->cases, "  <testsuite name=\"%s\" %s>\n%s  </testsuite>\n",
                xml_escaped(a, or_else(run->name, "metalproof")), counts_of(&suite),
                buffer_text(&suite.cases));
    all->tests += suite.tests;
    all->failures += suite.failures;
    all->skipped += suite.skipped;
}

const char *junit_report(Arena *a, JunitSuites runs) {
    Suite all = {.cases.arena = a};
    EACH (run, runs)
        add_suite(&all, run);
    return format(a, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n%s</testsuites>\n",
                  counts_of(&all), buffer_text(&all.cases));
}
