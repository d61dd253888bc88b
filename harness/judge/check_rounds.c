// `rounds`: did stock and unlocked take turns, and was no round thrown away without cause?
#include "judge/checks.h"

// Checks that a discarded round had a valid reason: a disturbance in its readings, a failed trial, or being
// cut short. Its speed is never a reason.
static void check_discard(Judgement *j, CheckResult *c, const ParsedProcess *first) {
    int round = first->process->round;
    size_t trials = 0;
    bool grounds = false, apart = runs_apart(j->record, first->arm);
    EACH (trial, j->trials) {
        if (trial->process->round != round || trial->process->attempt != first->process->attempt ||
            runs_apart(j->record, trial->arm) != apart)
            continue;
        if (trial < first && trial->process->discarded)
            return;
        if (!trial->process->discarded)
            FAILS(c, PART_OF_ROUND_DISCARDED, .numbers = {round});
        grounds |= trial->failure || conditions_trouble(&trial->conditions);
        trials++;
    }
    if (!grounds && trials >= record_trials_in_round(j->record, round, apart))
        FAILS(c, DISCARDED_WITHOUT_CAUSE, .numbers = {round});
    NOTES(j, ROUND_DISCARDED, .texts = {first->process->discarded}, .numbers = {round});
}

typedef struct {
    int rounds;      // the rounds that have both stock and unlocked
    int stock_first; // how many of those ran stock first
} Pairing;

static Pairing check_order(const Judgement *j, CheckResult *c) {
    const unsigned both = 1U << STOCK | 1U << UNLOCKED;
    Pairing pairing = {0};
    int round = 0, attempt = 0;
    unsigned seen = 0;
    Role first = STOCK;
    EACH (trial, j->trials) {
        const Process *process = trial->process;
        if (!is_kept_trial(trial) || trial->arm->role == HOST)
            continue;
        if (process->round < round || (process->round == round && process->attempt != attempt))
            FAILS(c, NOT_ROUND_BY_ROUND);
        if (process->round != round) {
            round = process->round;
            attempt = process->attempt;
            first = trial->arm->role;
            seen = 0;
        }
        bool was_paired = seen == both;
        seen |= 1U << trial->arm->role;
        if (seen == both && !was_paired) {
            pairing.rounds++;
            pairing.stock_first += first == STOCK;
        }
    }
    return pairing;
}

static void note_host_apart(Judgement *j) {
    int beside_vm = 0;
    EACH (trial, j->trials) {
        bool had_vm = false;
        EACH (reading, trial->readings)
            had_vm |= reading->vms > 0;
        beside_vm += had_vm && is_kept_trial(trial) && trial->arm->role == HOST;
    }
    NOTES(j, HOST_RAN_APART);
    if (beside_vm)
        NOTES(j, HOST_RAN_BESIDE_VM, .numbers = {beside_vm});
}

static void run(Judgement *j, CheckResult *c) {
    EACH (trial, j->trials)
        if (trial->process->discarded)
            check_discard(j, c, trial);
    if (j->record->imported) {
        DOUBTS(c, IMPORT_HAS_NO_ROUNDS);
        return;
    }
    Pairing pairing = check_order(j, c);
    if (!plan_role(j->plan, STOCK) || !plan_role(j->plan, UNLOCKED))
        DOUBTS(c, GUEST_ARMS_NOT_BOTH_RUN);
    else if (pairing.rounds < MIN_PROCESSES)
        DOUBTS(c, j->plan->rounds < MIN_PROCESSES ? TOO_FEW_ROUNDS_ASKED : TOO_FEW_ROUNDS,
               .numbers = {pairing.rounds, MIN_PROCESSES - pairing.rounds});
    else if (pairing.stock_first == 0 || pairing.stock_first == pairing.rounds)
        DOUBTS(c, ONE_ORDER_ONLY);
    if (j->record->host_apart)
        note_host_apart(j);
    if (j->record->stock_rounds)
        NOTES(j, STOCK_SHORTENED, .numbers = {j->record->stock_rounds, j->plan->rounds});
    PASSES(c, ROUNDS_INTERLEAVED, .numbers = {pairing.rounds, pairing.stock_first});
}

const Check check_rounds = {.id = "rounds",
                            .remedy = "ask for three rounds or more of both the stock and the unlocked VM",
                            .guards_speed = true,
                            .rank = 10,
                            .run = run};
