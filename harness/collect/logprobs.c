#include "collect/logprobs.h"

#include "collect/progress.h"
#include "engine/engine.h"
#include "judge/judge.h"

#include <stdint.h>

// A token's logprobs take about 600 bytes, and a process may print 2 MiB.
enum { MOST_TOKENS = 2000, MOST_FAILURES = 2 };

static Questions first_that_fit(Questions all) {
    size_t count = 0;
    for (int room = MOST_TOKENS; count < all.count && (!count || all.at[count].tokens <= room); count++) {
        all.at[count].tokens = all.at[count].tokens < room ? all.at[count].tokens : room;
        room -= all.at[count].tokens;
    }
    all.count = count;
    return all;
}

static bool ask(Arena *a, Collector *c, const Arm *arm, Questions questions, Error *err) {
    const Plan *plan = &c->record->plan;
    Process process = {.id = untimed_id(a, c->record, KIND_LOGPROBS, arm, NULL),
                       .kind = KIND_LOGPROBS,
                       .env = program_environment(a, c->staging, arm, arm_build(c->staging, arm)),
                       .argv =
                           engine_of(plan)->logprobs_command(a, plan, arm_build(c->staging, arm), questions)};
    if (arm->role == HOST && collector_twin_variable(c))
        PUSH(a, process.env, collector_twin_variable(c));
    show_step(c->record, "probabilities  %s", arm->name);
    if (!collector_run(a, c, arm, &process, err))
        return false;
    collector_add(c, &process);
    return checkpoint_save(c->checkpoint, c->record, err);
}

static bool collect_of_arm(Collector *c, const Arm *arm, Error *err) {
    bool ok = true, is_done = false;
    for (size_t left = SIZE_MAX, failures = 0; ok && !is_done;) {
        Arena a = {0};
        Questions questions = judge(&a, c->record).questions[arm->role];
        failures += questions.count >= left;
        left = questions.count;
        is_done = !left || failures == MOST_FAILURES || c->is_full;
        ok = is_done || ask(&a, c, arm, first_that_fit(questions), err);
        arena_free(&a);
    }
    return ok;
}

bool collect_logprobs(Collector *c, Error *err) {
    const Plan *plan = &c->record->plan;
    EACH (arm, plan->arms)
        if (engine_of(plan)->logprobs_command && arm->role != EXTRA && !collect_of_arm(c, arm, err))
            return false;
    return true;
}
