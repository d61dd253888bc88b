// Simulated nights, made through the real engine reader and judge.
#pragma once

#include "unit.h"

#include "engine/plan_reading.h"
#include "history/baseline.h"
#include "judge/judge.h"
#include "plan/order.h"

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
static inline const char *simulated_row(Arena *a, uint64_t *seed, size_t arm, const char *test,
                                        double speed) {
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
static inline Summary simulate_night(Arena *lasting, uint64_t *seed, World world) {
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
