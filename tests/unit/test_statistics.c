// Known answers, and seeded simulations through the real engine reader, judge and history rule.
#include "unit.h"

#include "base/json_write.h"
#include "compare/baseline.h"
#include "compare/incident.h"
#include "engine/plan_reading.h"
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
        int places[8][8] = {0}, follows[8][8] = {0}, rounds = balanced_rounds(arms);
        for (int round = 0; round < rounds; round++)
            for (size_t place = 0; place < arms; place++) {
                places[balanced_arm(arms, round, place)][place]++;
                if (place)
                    follows[balanced_arm(arms, round, place)][balanced_arm(arms, round, place - 1)]++;
            }
        for (size_t i = 0; i < arms * arms; i++) {
            assert_int_equal(places[i / arms][i % arms], rounds / (int)arms);
            assert_int_equal(follows[i / arms][i % arms], i / arms == i % arms ? 0 : rounds / (int)arms);
        }
    }
}

typedef struct {
    double process_noise, night_noise;
    double unlocked; // its true speed, where every other is 1
    double stock_loss, host_loss;
    int stock_rounds;        // 0 for all
    int rounds;              // 0 for the default
    const double *workloads; // the speed of each in every arm, or NULL
    double slow_process;     // what the first unlocked process loses
} World;

// As by default, stock takes one sample and the others three.
static const char *simulated_row(Arena *a, uint64_t *seed, size_t arm, const char *test, double speed) {
    long long times[3];
    double rates[3];
    for (size_t i = 0; i < 3; i++) {
        rates[i] = 1000 * speed * exp(0.005 * normal(seed));
        times[i] = llround(128e9 / rates[i]);
    }
    if (arm == STOCK)
        return format(a, "{\"%s\":128,\"samples_ns\":[%lld],\"samples_ts\":[%.6g]}", test, times[0],
                      rates[0]);
    return format(a, "{\"%s\":128,\"samples_ns\":[%lld,%lld,%lld],\"samples_ts\":[%.6g,%.6g,%.6g]}", test,
                  times[0], times[1], times[2], rates[0], rates[1], rates[2]);
}

// Each figure has a night's luck of its own, which is the hardest case for false alarms.
static Summary simulate_night(Arena *lasting, uint64_t *seed, World world) {
    static Record blank;
    Arena a = {0};
    if (!blank.plan.source) {
        JsonReader r;
        Error err;
        assert_true(json_open(&r, arena, "plan",
                              "{\"name\":\"s\",\"model\":\"m\",\"rehearsal\":true,\"workloads\":[{\"prompt\":"
                              "128},{\"generate\":128}]}",
                              &err));
        put_lean_samples(r.root);
        plan_read(&r, r.root, &plan_defaults, false, &blank.plan);
    }
    Record record = blank;
    record.plan.rounds = world.rounds ? world.rounds : record.plan.rounds;
    record.stock_rounds = world.stock_rounds;
    const double speeds[CORE_ARM_COUNT] = {1 - world.stock_loss, world.unlocked, 1 - world.host_loss};
    double levels[CORE_ARM_COUNT][2];
    for (size_t i = 0; i < 6; i++)
        levels[i / 2][i % 2] = speeds[i / 2] * (world.workloads ? world.workloads[i % 2] : 1) *
                               exp(world.night_noise * normal(seed));
    for (int i = 0; i < 3 * record.plan.rounds; i++) {
        size_t arm = balanced_arm(3, i / 3, (size_t)i % 3);
        if (!record_has_turn(&record, &record.plan.core[arm], i / 3 + 1))
            continue;
        double kept = arm == UNLOCKED && i < 3 ? 1 - world.slow_process : 1;
        const char *prompt = simulated_row(&a, seed, arm, "n_prompt",
                                           kept * levels[arm][0] * exp(world.process_noise * normal(seed)));
        const char *generation =
            simulated_row(&a, seed, arm, "n_gen", levels[arm][1] * exp(world.process_noise * normal(seed)));
        PUSH(&a, record.trials,
             (Process){.kind = KIND_TRIAL,
                       .arm = role_names[arm],
                       .round = i / 3 + 1,
                       .attempt = 1,
                       .out = format(&a, "[%s,%s]", prompt, generation),
                       .err = arm == UNLOCKED ? "[MetalproofShim] Loaded" : ""});
    }
    Judgement j = judge(&a, &record);
    assert_int_equal(j.verdict, REHEARSAL);
    Summary summary = summarize(lasting, &j, "night");
    arena_free(&a);
    return summary;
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

// The share of nights that regress before the row of `fall`, a date; and that night must regress.
static double play_real_series(const char *name, const char *fall) {
    const char *text = read_text_or(arena, format(arena, "../shared/samples/series/%s.csv", name), MIB, NULL);
    if (!text) {
        print_message("skipped: there is no ../shared/samples/series\n");
        skip();
    }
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
                     (Fact){kinds[k], facts[k], format(&a, "%zu", versions[k] += changed[i] == k + 1)});
        }
        const Incident *incident =
            compare_history(&a, (Summaries){nights, NIGHTS, 0}, DEFAULT_MARGIN)[NIGHTS - 1].incident;
        const Step *step = incident ? incident->steps.at : NULL;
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
        PUSH(arena, LAST(nights).environment,
             (Fact){FACT_BUILD, "version", build_changes && i >= STEADY ? "2" : "1"});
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
    assert_string_equal(after_steady_nights(&both, 1, true), "r");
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
          cmocka_unit_test(real_macs_seldom_raise_the_alarm),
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
