// The nightly's rule on the series of real Macs in ../shared. Run from the project's root.
#include "simulation.h"

// The share of nights that regress before the row of `fall`, a date; and that night must regress.
static double play_real_series(const char *name, const char *fall) {
    const char *text = read_text_or(arena, format(arena, "../shared/samples/series/%s.csv", name), MIB, NULL);
    assert_non_null(text);
    uint64_t seed = 5;
    Strings rows = split(arena, text_after(text, "\n"), '\n');
    Summaries nights = {0};
    size_t before = rows.count;
    EACH (row, rows) {
        Strings cells = split(arena, *row, ',');
        const double speeds[] = {leading_number(cells.at[1]), leading_number(LAST(cells))};
        before = equal(cells.at[0], fall) ? nights.count : before;
        PUSH(arena, nights,
             simulate_night(arena, &seed,
                            (World){.process_noise = 0.001, .unlocked = 1, .workloads = speeds}));
    }
    const Comparison *c = compare_history(arena, nights, DEFAULT_MARGIN);
    double alarms = 0;
    for (size_t i = 0; i < before; i++)
        alarms += c[i].status != STATUS_OK;
    for (size_t i = before; i < nights.count; i++)
        assert_int_equal(c[i].status, STATUS_REGRESSED);
    assert_true(!fall || before < nights.count);
    print_message("%s: %.1f%% of %zu nights regress\n", name, 100 * alarms / (double)before, before);
    return alarms / (double)before;
}

TEST(real_macs_seldom_raise_the_alarm) {
    double m2_pro = play_real_series("m2-pro-metal", "2025-04-23"),
           hosted = play_real_series("hosted-runner", NULL);
    assert_true(m2_pro <= 0.05);
    assert_true(hosted <= 0.05);
}

RUN_TESTS(cmocka_unit_test(real_macs_seldom_raise_the_alarm))
