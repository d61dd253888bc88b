// `memory`: did each machine have enough? A shortage makes this check unknown rather than failed, since it is
// the machine's fault and not the shim's.
#include "judge/checks.h"

static void run(Judgement *j, CheckResult *c) {
    if (j->record->imported) {
        DOUBTS(c, IMPORT_LACKS, .texts = {"memory readings"});
        return;
    }
    // A check shows its first doubt, so measured shortages are reported before missing readings.
    int kept = 0;
    EACH (trial, j->trials) {
        kept += is_kept_trial(trial);
        if (is_kept_trial(trial) && trial->conditions.memory_trouble)
            DOUBTS(c, IN_TRIAL, .blame = BLAME_MACHINE, .who = trial->who,
                   .cause = trial->conditions.memory_trouble);
    }
    EACH (trial, j->trials)
        if (is_kept_trial(trial) && trial->conditions.memory_gap)
            DOUBTS(c, IN_TRIAL, .who = trial->who, .cause = trial->conditions.memory_gap);
    const Finding *remark = NULL;
    EACH (trial, j->trials)
        remark = either(remark, is_kept_trial(trial) ? trial->conditions.memory_remark : NULL);
    if (remark)
        PUSH(j->arena, j->notes, remark);
    if (kept)
        PASSES(c, NONE_IN_TRIALS, .texts = {"shortage of memory"}, .numbers = {kept});
}

const Check check_memory = {.id = "memory",
                            .remedy = "give the VM a size that fits, or use a smaller model",
                            .guards_speed = true,
                            .rank = 8,
                            .needs_gpu = true,
                            .run = run};
