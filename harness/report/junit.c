// JUnit XML, which every CI system can show. What is unknown or inconclusive is a skip.
#include "report/comparison.h"

typedef struct {
    Buffer cases;
    size_t tests, failures, skipped;
} Suite;

static void add_case(Suite *suite, const char *class, const char *name, Tone tone, const char *detail) {
    Arena *a = suite->cases.arena;
    suite->tests++;
    suite->failures += tone == BAD;
    suite->skipped += tone == DOUBTFUL;
    addf(&suite->cases, "    <testcase classname=\"metalproof.%s\" name=\"%s\">", class,
         xml_escaped(a, name));
    if (tone == BAD || tone == DOUBTFUL)
        addf(&suite->cases, "<%s message=\"%s\"/>", tone == BAD ? "failure" : "skipped",
             xml_escaped(a, detail));
    else
        addf(&suite->cases, "<system-out>%s</system-out>", xml_escaped(a, detail));
    add(&suite->cases, "</testcase>\n");
}

const char *junit_report(Arena *a, const Judgement *j, const Comparison *c) {
    Suite suite = {.cases.arena = a};
    for (CheckId id = COMPLETE; j && id < CHECKS; id++)
        add_case(&suite, "checks", check_names[id],
                 j->checks[id].status == SKIPPED ? DOUBTFUL : tone_of(status_names[j->checks[id].status]),
                 j->checks[id].detail);
    for (size_t i = 0; c && i < c->changes.count; i++) {
        const Change *change = &c->changes.at[i];
        const char *outcome = outcome_names[change->outcome];
        add_case(&suite, "figures", format(a, "%s %s", change->arm, change->workload),
                 change->decides ? tone_of(outcome) : PLAIN,
                 format(a, "%s: %s", outcome, or_else(change_text(a, change->ratio.value), "not run")));
    }
    if (c && (!c->changes.count || (c->outcome == NOT_JUDGED && !j)))
        add_case(&suite, "figures", "comparison", tone_of(outcome_names[c->outcome]), c->headline);
    const char *counts = format(a, "tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\"", suite.tests,
                                suite.failures, suite.skipped);
    return format(a,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite "
                  "name=\"metalproof\" %s>\n%s  </testsuite>\n</testsuites>\n",
                  counts, counts, buffer_text(&suite.cases));
}
