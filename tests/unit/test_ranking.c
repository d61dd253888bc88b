// How often the ranking of settings is right, in seeded simulations through the real reader and judge.
#include "simulation.h"

#include "judge/figures.h"
#include "judge/ranking.h"

enum { RUNS = 1000 };

TEST(one_comparison_has_the_usual_interval_and_more_have_wider_ones) {
    double values[] = {0.01, -0.02, 0.03, 0.00, 0.02, 0.05, -0.01};
    for (size_t count = MIN_PROCESSES; count <= COUNT(values); count++) {
        Numbers logs = {.at = values, .count = count};
        assert_near(estimate_among(1, logs, 1).high, estimate_one(1, logs).high, 1e-6);
    }
    // The tables give 4.032 for 99% with five degrees of freedom, and 2.571 for 95%.
    Numbers six = {.at = values, .count = 6};
    assert_near((log(estimate_among(1, six, 5).high) - mean(six)) /
                    (log(estimate_one(1, six).high) - mean(six)),
                4.032143 / 2.570582, 1e-5);
}

// Runs the built-in plan `tune` with 2% of noise between processes. Its first setting generates `gain` times
// as fast as the others. Returns the position among the settings of the one that wins, or -1.
static int simulated_winner(uint64_t *seed, double gain) {
    Arena a = {0};
    Record record = {0};
    assert_true(plan_load(&a, "tune", &record.plan, &(Error){0}));
    record.plan.rehearsal = true;
    const Arm *first = plan_arm(&record.plan, "one-thread");
    for (int round = 1; round <= record.plan.rounds; round++)
        EACH (arm, record.plan.arms) {
            const Plan *own = plan_for_arm(&a, &record.plan, arm);
            Strings rows = {0};
            EACH (workload, own->workloads) {
                double speed = exp(0.02 * normal(seed)) * (arm == first && workload->generate ? gain : 1);
                const char *row =
                    simulated_row(&a, seed, UNLOCKED, workload->generate ? "n_gen" : "n_prompt", speed);
                PUSH(&a, rows,
                     format(&a, "{\"n_threads\":%s,\"n_gpu_layers\":-1,\"poll\":0,%s",
                            pair_value(workload->flags, "-t"), row + 1));
            }
            PUSH(&a, record.trials,
                 (Process){.kind = KIND_TRIAL,
                           .arm = arm->name,
                           .round = round,
                           .attempt = 1,
                           .out = format(&a, "[%s]", join(&a, rows, ",")),
                           .err = ""});
        }
    // simulated_row gives every workload 128 tokens.
    record.plan.workloads.at[0].prompt = 128;
    Judgement j = {.arena = &a, .record = &record, .plan = &record.plan, .verdict = REHEARSAL};
    EACH (trial, record.trials) {
        PUSH(&a, j.trials, observe(&a, &record, trial));
        assert_null(LAST(j.trials).failure);
    }
    derive_figures(&j);
    const RankedSetting *winner = winner_of(&j, rank_settings(&j));
    int position = winner ? (int)(winner->arm - first) : -1;
    arena_free(&a);
    return position;
}

TEST(a_false_winner_is_rare_and_a_gain_of_a_tenth_is_found) {
    uint64_t seed = 44;
    int false_winners = 0, found = 0;
    for (int run = 0; run < RUNS; run++) {
        false_winners += simulated_winner(&seed, 1) >= 0;
        found += simulated_winner(&seed, 1.1) == 0;
    }
    printf("false winners: %.1f%%; a gain of 10%% found: %.1f%%\n", 100.0 * false_winners / (double)RUNS,
           100.0 * found / (double)RUNS);
    assert_true(false_winners <= 0.05 * (double)RUNS);
    assert_true(found >= 0.9 * (double)RUNS);
}

RUN_TESTS(cmocka_unit_test(one_comparison_has_the_usual_interval_and_more_have_wider_ones),
          cmocka_unit_test(a_false_winner_is_rare_and_a_gain_of_a_tenth_is_found))
