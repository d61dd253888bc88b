// Known answers, and seeded simulations through the real engine reader, judge and history rule.
#include "simulation.h"

#include "base/json_write.h"
#include "compare/incident.h"
#include "engine/plan_reading.h"
#include "history/baseline.h"
#include "judge/judge.h"
#include "plan/plan.h"
#include "report/wording.h"

static Numbers logs_of(Numbers values) {
    Numbers logs = {0};
    EACH (value, values)
        PUSH(arena, logs, log(*value));
    return logs;
}

TEST(intervals_match_the_worked_example) {
    Numbers stock = logs_of((Numbers){(double[]){100, 102, 98, 101, 99}, 5, 5});
    Numbers unlocked = logs_of((Numbers){(double[]){110, 113, 107, 112, 108}, 5, 5}), differences = {0};
    for (size_t i = 0; i < stock.count; i++)
        PUSH(arena, differences, unlocked.at[i] - stock.at[i]);
    assert_near(estimate_one(1.1, differences).low, 1.0894, 1e-4);
    assert_near(estimate_one(1.1, differences).high, 1.1105, 1e-4);
    assert_near(estimate_welch(1.1, unlocked, stock).low, 1.0677, 1e-4);
    assert_near(estimate_welch(1.1, unlocked, stock).high, 1.1330, 1e-4);
    assert_is(estimate_one(1.2, differences).high, 1.2);
    differences.count = 2;
    assert_unknown(estimate_one(1.1, differences).low);
}

TEST(t_matches_the_tables) {
    assert_near(t_critical(5), 2.5706, 1e-4);
    assert_near(t_critical(10), 2.2281, 1e-4);
    assert_near(t_critical(30), 2.0423, 1e-4);
    assert_near(t_critical(120), 1.9799, 1e-4);
}

TEST(drift_is_told_from_scatter) {
    assert_near(significant_drift((Numbers){(double[]){0, -0.011, -0.019, -0.03, -0.041, -0.05}, 6, 6}),
                -0.05, 0.002);
    assert_unknown(significant_drift((Numbers){(double[]){0, 0.05, -0.05, 0.04, -0.04, 0.03}, 6, 6}));
}

TEST(every_arm_has_every_place_and_predecessor_equally_often) {
    for (size_t arms = 2; arms <= 8; arms++) {
        int positions[8][8] = {0}, follows[8][8] = {0}, rounds = balanced_rounds(arms);
        for (int round = 0; round < rounds; round++)
            for (size_t position = 0; position < arms; position++) {
                positions[balanced_arm(arms, round, position)][position]++;
                if (position)
                    follows[balanced_arm(arms, round, position)][balanced_arm(arms, round, position - 1)]++;
            }
        for (size_t i = 0; i < arms * arms; i++) {
            assert_int_equal(positions[i / arms][i % arms], rounds / (int)arms);
            assert_int_equal(follows[i / arms][i % arms], i / arms == i % arms ? 0 : rounds / (int)arms);
        }
    }
}

TEST(the_speedups_interval_covers_the_truth) {
    enum { RUNS = 1000 };
    uint64_t seed = 1;
    for (int i = 0; i < 6; i++) {
        int percent = i % 2 ? 3 : 1, rounds = i / 2 == 1 ? 3 : 6, stock_rounds = i < 2 ? 6 : 3;
        double covered = 0;
        for (int run = 0; run < RUNS; run++) {
            Arena a = {0};
            Summary night = simulate_night(&a, &seed,
                                           (World){.process_noise = percent / 100.0,
                                                   .unlocked = 11,
                                                   .rounds = rounds,
                                                   .stock_rounds = stock_rounds});
            EACH (figure, night.figures)
                covered +=
                    equal(figure->arm, SPEEDUP) && figure->median.low <= 11 && 11 <= figure->median.high;
            arena_free(&a);
        }
        print_message("coverage of %d rounds, with stock in %d, at %d%% noise: %.1f%%\n", rounds,
                      stock_rounds, percent, 50 * covered / (double)RUNS);
        assert_true(covered / (2 * RUNS) >= 0.935);
    }
}

TEST(the_nightly_seldom_cries_wolf_and_catches_drops) {
    enum { HISTORIES = 800, NIGHTS = 10, TRIES = 3 };
    const World steady = {.process_noise = 0.01, .night_noise = 0.02, .unlocked = 1},
                dropped = {.process_noise = 0.01, .night_noise = 0.02, .unlocked = 0.9};
    uint64_t seed = 2;
    double early[NIGHTS] = {0}, alarms = 0, caught = 0, figures_caught = 0, worst = 0;
    for (int history = 0; history < HISTORIES; history++) {
        Arena a = {0};
        Summary nights[NIGHTS + 1];
        for (size_t i = 0; i < NIGHTS; i++)
            nights[i] = simulate_night(&a, &seed, steady);
        for (int try = 0; try <= TRIES; try++) {
            nights[NIGHTS] = simulate_night(&a, &seed, try < TRIES ? steady : dropped);
            const Comparison *c = compare_history(&a, (Summaries){nights, NIGHTS + 1, 0}, DEFAULT_MARGIN);
            *(try < TRIES ? &alarms : &caught) += c[NIGHTS].status == STATUS_REGRESSED;
            for (size_t i = 0; !try && i < NIGHTS; i++)
                early[i] += c[i].status == STATUS_REGRESSED;
            EACH (change, c[NIGHTS].changes)
                figures_caught +=
                    try == TRIES && equal(change->arm, "unlocked") && change->outcome == REGRESSED;
        }
        arena_free(&a);
    }
    for (size_t i = 0; i < NIGHTS; i++)
        worst = fmax(worst, early[i] / (double)HISTORIES);
    print_message("false alarms after ten nights: %.1f%%; on the worst of nights 2 to 10: %.1f%%\n",
                  100 * alarms / (TRIES * HISTORIES), 100 * worst);
    print_message("10%% drops caught: %.1f%% of nights, %.1f%% of single figures\n",
                  100 * caught / (double)HISTORIES, 50 * figures_caught / (double)HISTORIES);
    assert_true(alarms / (TRIES * HISTORIES) <= 0.02);
    assert_true(worst < 0.02);
    assert_true(figures_caught / (2 * HISTORIES) >= 0.97);
}

TEST(a_noisy_machines_scatter_is_learnt) {
    enum { HISTORIES = 120, NIGHTS = 40, SETTLED = 10 };
    static const double scatters[] = {0.02, 0.05, 0.10};
    uint64_t seed = 4;
    for (size_t k = 0; k < COUNT(scatters); k++) {
        double alarms = 0, soonest = 0, smallest = 0;
        for (int history = 0; history < HISTORIES; history++) {
            Arena a = {0};
            Summary nights[NIGHTS];
            for (size_t i = 0; i < NIGHTS; i++)
                nights[i] = simulate_night(
                    &a, &seed, (World){.process_noise = 0.01, .night_noise = scatters[k], .unlocked = 1});
            const Comparison *c = compare_history(&a, (Summaries){nights, NIGHTS, 0}, DEFAULT_MARGIN);
            for (size_t i = SETTLED; i < NIGHTS; i++) {
                alarms += c[i].status != STATUS_OK;
                soonest += c[i].status != STATUS_OK && i < SETTLED + 5;
            }
            smallest += c[NIGHTS - 1].smallest_fall / (double)HISTORIES;
            arena_free(&a);
        }
        alarms /= HISTORIES * (NIGHTS - SETTLED);
        print_message("at %.0f%% scatter: false alarms on %.1f%% of nights 11 to 40, %.1f%% of 11 to 15; "
                      "sees a fall of %.0f%%\n",
                      100 * scatters[k], 100 * alarms, 20 * soonest / (double)HISTORIES, 100 * smallest);
        assert_true(alarms <= 0.02);
    }
}

// Each history has one fall of 10% to 15% with its cause, and three harmless changes on other nights.
TEST(the_culprit_and_its_layer_are_named) {
    enum { HISTORIES = 300, NIGHTS = 18, PLANTED = 13 };
    static const char *const facts[] = {"build", "guest OS", "shim", "host OS", "VM manager"};
    static const FactKind kinds[] = {FACT_BUILD, FACT_GUEST_OS, FACT_SHIM, FACT_HOST_OS, FACT_MANAGER};
    static const Layer layers[] = {LAYER_BUILD_OR_HOST, LAYER_GUEST, LAYER_SHIM};
    uint64_t seed = 6;
    double caught = 0, right = 0, wrong = 0;
    for (size_t history = 0; history < HISTORIES; history++) {
        Arena a = {0};
        Summary nights[NIGHTS];
        size_t cause = history % 3, changed[NIGHTS] = {0}, versions[COUNT(facts)] = {0};
        double loss = 0.10 + 0.01 * (double)(next_random(&seed) % 6);
        for (int i = 0; i < 3; i++)
            changed[next_random(&seed) % NIGHTS] = 1 + next_random(&seed) % COUNT(facts);
        changed[PLANTED] = 1 + cause;
        for (size_t i = 0; i < NIGHTS; i++) {
            double lost = i < PLANTED ? 0 : loss;
            nights[i] = simulate_night(&a, &seed,
                                       (World){.process_noise = 0.01,
                                               .night_noise = 0.02,
                                               .unlocked = 1 - lost,
                                               .host_loss = cause == 0 ? lost : 0,
                                               .stock_loss = cause == 1 ? lost : 0});
            nights[i].environment.count = 0;
            for (size_t k = 0; k < COUNT(facts); k++)
                PUSH(&a, nights[i].environment,
                     (Fact){.kind = kinds[k],
                            .name = facts[k],
                            .value = format(&a, "%zu", versions[k] += changed[i] == k + 1)});
        }
        const Incident *incident =
            compare_history(&a, (Summaries){nights, NIGHTS, 0}, DEFAULT_MARGIN)[NIGHTS - 1].incident;
        const IncidentStep *step = incident ? incident->steps.at : NULL;
        // A false alarm on the night before makes the fall a further step.
        while (step && step->night < &nights[PLANTED] && step < &LAST(incident->steps))
            step++;
        if (step) {
            bool named = step->culprit && equal(step->culprit->what, facts[cause]);
            bool unsure = step->layer == LAYER_UNSURE || (step->layer == LAYER_GUEST_OR_SHIM && cause != 0);
            caught++;
            right += named && step->layer == layers[cause];
            wrong += (step->culprit && !named) || (step->layer != layers[cause] && !unsure);
        }
        arena_free(&a);
    }
    print_message("of %.0f falls caught: %.1f%% named rightly, %.1f%% wrongly\n", caught,
                  100 * right / caught, 100 * wrong / caught);
    assert_true(right >= 0.95 * caught);
    assert_true(wrong <= 0.01 * caught);
}

// One letter a night: what the rule makes of an unlocked arm at these speeds.
static const char *outcomes(Numbers speeds, size_t accepted) {
    uint64_t seed = 3;
    Summaries nights = {0};
    EACH (speed, speeds)
        PUSH(arena, nights,
             simulate_night(arena, &seed, (World){.process_noise = 0.001, .unlocked = *speed}));
    if (accepted)
        nights.at[accepted].accepted = true;
    const Comparison *c = compare_history(arena, nights, DEFAULT_MARGIN);
    char *letters = NEW(arena, char, nights.count + 1);
    for (size_t i = 0; i < nights.count; i++)
        letters[i] = *outcome_names[c[i].outcome];
    return letters;
}

#define SPEEDS(...) ((Numbers){(double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double), 0})

TEST(a_regression_holds_until_it_is_accepted) {
    assert_string_equal(outcomes(SPEEDS(1, 1, 1, .9, .9, .94, .9, .9, 1), 0), "nuurrrrru");
    assert_string_equal(outcomes(SPEEDS(1, 1, 1, .9, .9, .9, .8), 4), "nuurnur");
}

TEST(slow_decay_is_caught) {
    assert_string_equal(outcomes(SPEEDS(1, .99, .98, .97, .96, .95, .94, .93, .92, .91, .89, .88), 0),
                        "nuuuuuuuuurr");
    assert_string_equal(outcomes(SPEEDS(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, .99, .98, .97, .96, .94, .93), 0),
                        "nuuuuuuuuuuuuurr");
}

TEST(a_lasting_gain_is_defended_and_a_lucky_night_is_not) {
    assert_string_equal(outcomes(SPEEDS(1, 1, 1.2, 1.2, 1.2, 1.2, 1), 0), "nuiiiur");
    assert_string_equal(outcomes(SPEEDS(1, 1, 1.3, 1, 1), 0), "nuiuu");
}

// One letter for each of these nights, after three steady ones.
static const char *after_steady_nights(const World *worlds, size_t count, bool build_changes) {
    enum { STEADY = 3 };
    uint64_t seed = 7;
    Summaries nights = {0};
    for (size_t i = 0; i < STEADY + count; i++) {
        PUSH(arena, nights,
             simulate_night(arena, &seed, i < STEADY ? (World){.unlocked = 1} : worlds[i - STEADY]));
        PUSH(
            arena, LAST(nights).environment,
            (Fact){.kind = FACT_BUILD, .name = "version", .value = build_changes && i >= STEADY ? "2" : "1"});
    }
    const Comparison *c = compare_history(arena, nights, DEFAULT_MARGIN);
    char *letters = NEW(arena, char, count + 1);
    for (size_t i = 0; i < count; i++)
        letters[i] = *outcome_names[c[STEADY + i].outcome];
    return letters;
}

TEST(a_machines_bad_night_is_forgiven_once) {
    const World well = {.unlocked = 1}, both = {.unlocked = 0.85, .host_loss = 0.15};
    assert_string_equal(after_steady_nights((World[]){both, well}, 2, false), "du");
    assert_string_equal(after_steady_nights((World[]){both, both, both}, 3, false), "drr");
    assert_string_equal(after_steady_nights(&(World){.unlocked = 1, .host_loss = 0.15}, 1, false), "d");
    assert_string_equal(after_steady_nights(&both, 1, true), "d");
    assert_string_equal(after_steady_nights(&(World){.unlocked = 0.85}, 1, false), "r");
    assert_string_equal(after_steady_nights(&(World){.unlocked = 0.7, .host_loss = 0.3}, 1, false), "r");
}

TEST(one_slow_process_is_no_regression) {
    for (int rounds = 2; rounds <= 6; rounds++)
        assert_string_equal(
            after_steady_nights(&(World){.unlocked = 1, .rounds = rounds, .slow_process = 0.6}, 1, false),
            "u");
    assert_string_equal(
        after_steady_nights(&(World){.unlocked = 1, .rounds = 1, .slow_process = 0.6}, 1, false), "r");
}

RUN_TESTS(cmocka_unit_test(a_noisy_machines_scatter_is_learnt),
          cmocka_unit_test(a_machines_bad_night_is_forgiven_once),
          cmocka_unit_test(one_slow_process_is_no_regression),
          cmocka_unit_test(the_culprit_and_its_layer_are_named),
          cmocka_unit_test(intervals_match_the_worked_example), cmocka_unit_test(t_matches_the_tables),
          cmocka_unit_test(drift_is_told_from_scatter),
          cmocka_unit_test(every_arm_has_every_place_and_predecessor_equally_often),
          cmocka_unit_test(the_speedups_interval_covers_the_truth),
          cmocka_unit_test(the_nightly_seldom_cries_wolf_and_catches_drops),
          cmocka_unit_test(a_regression_holds_until_it_is_accepted), cmocka_unit_test(slow_decay_is_caught),
          cmocka_unit_test(a_lasting_gain_is_defended_and_a_lucky_night_is_not))
