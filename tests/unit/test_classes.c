// A night's status follows from the class of each reason, whichever check gave it.
#include "unit.h"

#include "history/baseline.h"
#include "judge/checks.h"

static Summary night_with(Reason reason) {
    Judgement j = {.arena = arena, .record = &(Record){0}, .plan = &(Plan){0}};
    CheckResult result = {.check = &check_correct, .arena = arena};
    PASSES(&result, FACT_PROVEN);
    if (reason != FACT_PROVEN)
        DOUBTS(&result, reason);
    PUSH(arena, j.checks, result);
    return (Summary){.name = "night", .plan = "plan", .verdict = PARTIAL, .proofs = proofs_of(arena, &j)};
}

static int last_status(Summary first, Summary second) {
    return compare_history(arena, (Summaries){(Summary[]){first, second}, 2, 2}, DEFAULT_MARGIN)[1].status;
}

static void check_class(FindingClass class, int alone, int after_a_sound_night, int after_the_same) {
    int reasons = 0;
    for (Reason reason = 0; reason < REASON_COUNT; reason++) {
        if (reason == FACT_PROVEN || finding_class(&(Finding){.reason = reason}) != class)
            continue;
        Summary night = night_with(reason), accepted = night;
        accepted.accepted = true;
        assert_int_equal(status_alone(arena, &night).status, alone);
        assert_int_equal(last_status(night_with(FACT_PROVEN), night), after_a_sound_night);
        assert_int_equal(last_status(night, night), after_the_same);
        assert_int_equal(last_status(accepted, night), STATUS_OK);
        reasons++;
    }
    assert_true(reasons >= 10);
}

TEST(every_adverse_reason_makes_a_night_red) {
    check_class(ADVERSE, STATUS_INCONCLUSIVE, STATUS_INCONCLUSIVE, STATUS_INCONCLUSIVE);
}

TEST(a_doubt_with_no_class_counts_as_adverse) {
    check_class(NO_CLASS, STATUS_INCONCLUSIVE, STATUS_INCONCLUSIVE, STATUS_INCONCLUSIVE);
}

TEST(missing_evidence_is_red_only_if_it_was_there_before) {
    check_class(NOT_SHOWN, STATUS_OK, STATUS_INCONCLUSIVE, STATUS_OK);
}

TEST(what_was_not_asked_for_is_never_red) {
    check_class(NOT_ASKED, STATUS_OK, STATUS_OK, STATUS_OK);
}

RUN_TESTS(cmocka_unit_test(every_adverse_reason_makes_a_night_red),
          cmocka_unit_test(a_doubt_with_no_class_counts_as_adverse),
          cmocka_unit_test(missing_evidence_is_red_only_if_it_was_there_before),
          cmocka_unit_test(what_was_not_asked_for_is_never_red))
