// This file has three tables: the facts, which of them each kind of process must show, and the exemptions.
// One loop marks each fact proven, refuted or unknown. If a prover reports nothing, the fact is unknown.
#include "judge/process_facts.h"

#include "engine/engine.h"
#include "judge/as_planned.h"
#include "judge/checks.h"
#include "judge/output_check.h"

const char *const process_fact_names[PROCESS_FACT_COUNT] = {[SHOWS_ENDING] = "the ending",
                                                            [SHOWS_LAYERS] = "the layers",
                                                            [SHOWS_DEVICE] = "the device",
                                                            [SHOWS_GRAPH] = "the graph",
                                                            [SHOWS_SHIM] = "the shim",
                                                            [SHOWS_FAMILY] = "the family",
                                                            [SHOWS_ARGUMENTS] = "the arguments",
                                                            [SHOWS_VARIABLES] = "the variables",
                                                            [SHOWS_NO_SETTINGS_FILE] = "the settings"};

static const struct {
    const Check *check;
    Prover *prove;
} facts[PROCESS_FACT_COUNT] = {
    [SHOWS_ENDING] = {&check_complete, prove_ending},
    [SHOWS_LAYERS] = {&check_gpu, prove_layers},
    [SHOWS_DEVICE] = {&check_gpu, prove_device},
    [SHOWS_GRAPH] = {&check_gpu, prove_graph},
    [SHOWS_SHIM] = {&check_shim, prove_shim},
    [SHOWS_FAMILY] = {&check_capabilities, prove_family},
    [SHOWS_ARGUMENTS] = {&check_same_work, prove_arguments},
    [SHOWS_VARIABLES] = {&check_same_work, prove_variables},
    [SHOWS_NO_SETTINGS_FILE] = {&check_same_work, prove_no_settings_file},
};

enum {
    ENDING = 1 << SHOWS_ENDING,
    LAYERS = 1 << SHOWS_LAYERS,
    DEVICE = 1 << SHOWS_DEVICE,
    GRAPH = 1 << SHOWS_GRAPH,
    SHIM = 1 << SHOWS_SHIM,
    FAMILY = 1 << SHOWS_FAMILY,
    ARGUMENTS = 1 << SHOWS_ARGUMENTS,
    VARIABLES = 1 << SHOWS_VARIABLES,
    SETTINGS = 1 << SHOWS_NO_SETTINGS_FILE,
    AS_PLANNED = ARGUMENTS | VARIABLES | SETTINGS,
    EVERY_FACT = (1 << PROCESS_FACT_COUNT) - 1,
};

// The facts that each kind of process must show. A fact is listed in `proven` only if real programs are known
// to print the evidence for it. A fact in `may_be_unsaid` may be missing from the log, but must not be
// contradicted.
static const struct {
    unsigned proven, may_be_unsaid;
    const char *why; // why this kind need not prove the other facts
} duties[KIND_COUNT] = {
    [KIND_TRIAL] = {EVERY_FACT & ~GRAPH, GRAPH, "a benchmark logs no graph; the scorer shows that"},
    [KIND_WARM_UP] = {ENDING | DEVICE | SHIM | AS_PLANNED, LAYERS | GRAPH | FAMILY, "it is not timed"},
    [KIND_NO_TENSOR_PATH] = {ENDING | DEVICE | SHIM | AS_PLANNED, LAYERS | GRAPH | FAMILY, "it is not timed"},
    [KIND_LOGPROBS] = {ENDING | DEVICE | SHIM | AS_PLANNED, LAYERS | GRAPH | FAMILY, "it is not timed"},
    [KIND_CONTEXT] = {ENDING | DEVICE | SHIM | AS_PLANNED, LAYERS | GRAPH | FAMILY, "it is not timed"},
    [KIND_LOGITS] = {EVERY_FACT & ~FAMILY, FAMILY, "a scorer filters out the device's own lines"},
    [KIND_TIMED_LOGITS] = {EVERY_FACT & ~FAMILY, FAMILY, "a scorer filters out the device's own lines"},
    [KIND_CPU_FLOAT] = {ENDING | SHIM | AS_PLANNED, LAYERS, "its arguments keep a reference off the GPU"},
    [KIND_CPU_ROUNDED] = {ENDING | SHIM | AS_PLANNED, LAYERS, "its arguments keep a reference off the GPU"},
    [KIND_PROBE] = {ENDING | DEVICE | VARIABLES, 0,
                    "a probe computes nothing, and its answers are judged in pairs"},
    [KIND_CONTROL] = {0, 0, "a control only runs once the run is rejected"},
    [KIND_REFERENCE] = {0, 0, "a scorer that kept no logits proves nothing"},
    [KIND_SCORE] = {0, 0, "a scorer that kept no logits proves nothing"},
};

typedef enum {
    EXTRA_ARM,
    FAILED_PROCESS,
    UNTIMED_WITHOUT_SHIM,
    IMPORT,
    REHEARSED,
    STOCK_ARM,
    KERNEL,
    SILENT_ENGINE,
    SPLITS_NOT_ASKED,
    CONTEXT_GIVEN_UP,
    CASE_COUNT
} Case;

static const struct {
    unsigned facts;
    Duty duty;
    const char *why;
} exemptions[CASE_COUNT] = {
    [EXTRA_ARM] = {EVERY_FACT & ~ENDING, EXEMPT, "an extra arm takes no part in a certificate"},
    [FAILED_PROCESS] = {EVERY_FACT & ~ENDING, EXEMPT, "nothing of a failed process is used"},
    [UNTIMED_WITHOUT_SHIM] = {ENDING, EXEMPT, "if it fails, only a check that needs it is in doubt"},
    [IMPORT] = {ARGUMENTS | VARIABLES, EXEMPT, "an import has no command line"},
    [REHEARSED] = {LAYERS | DEVICE | GRAPH | FAMILY, EXEMPT, "a rehearsal needs no GPU"},
    [STOCK_ARM] = {GRAPH, EXEMPT, "Metal declines a stock guest's matrices"},
    [KERNEL] = {GRAPH, EXEMPT, "a kernel whose graph is split is not run, which the grid shows"},
    [SILENT_ENGINE] = {FAMILY, MAY_BE_UNSAID, "the probe and the status line speak for such a program"},
    [SPLITS_NOT_ASKED] = {GRAPH, MAY_BE_UNSAID, "the run did not ask for the count of splits"},
    [CONTEXT_GIVEN_UP] = {LAYERS | DEVICE | GRAPH, EXEMPT, "a default context that did not fit is lowered"},
};

Duty fact_duty(const Judgement *j, const ParsedProcess *seen, ProcessFact fact, const char **why) {
    const bool applies[CASE_COUNT] = {
        [EXTRA_ARM] = seen->arm->role == EXTRA,
        [FAILED_PROCESS] = seen->failure != NULL,
        [UNTIMED_WITHOUT_SHIM] = seen->process->kind != KIND_TRIAL && seen->arm->role != UNLOCKED,
        [IMPORT] = j->record->imported,
        [REHEARSED] = j->plan->rehearsal,
        [STOCK_ARM] = seen->arm->role == STOCK,
        [KERNEL] = !plan_has_trials(j->plan),
        [SILENT_ENGINE] = j->plan->engine->log_lacks_capabilities,
        [SPLITS_NOT_ASKED] = j->record->splits_were_not_asked,
        [CONTEXT_GIVEN_UP] = was_only_a_try(j, seen),
    };
    unsigned bit = 1U << fact;
    ProcessKind kind = seen->process->kind;
    Duty duty = duties[kind].proven & bit          ? MUST_BE_PROVEN
                : duties[kind].may_be_unsaid & bit ? MAY_BE_UNSAID
                                                   : EXEMPT;
    const char *reason = duties[kind].why;
    for (Case each = 0; each < CASE_COUNT; each++)
        if (applies[each] && exemptions[each].facts & bit && exemptions[each].duty < duty) {
            duty = exemptions[each].duty;
            reason = exemptions[each].why;
        }
    if (why)
        *why = reason;
    return duty;
}

static bool is_unsaid(const Finding *fact) {
    return fact->status == UNKNOWN && finding_class(fact) == NOT_SHOWN;
}

void facts_prove(const Judgement *j, ParsedProcess *seen) {
    static const Finding plain_proof = {.reason = FACT_PROVEN, .status = PASSED};
    for (ProcessFact fact = 0; fact < PROCESS_FACT_COUNT; fact++) {
        Duty duty = fact_duty(j, seen, fact, NULL);
        if (duty == EXEMPT)
            continue;
        CheckResult found = {.arena = j->arena};
        facts[fact].prove(j, seen, &found);
        if (found.finding.status == UNJUDGED)
            DOUBTS(&found, FACT_UNSAID, .who = seen->who, .texts = {process_fact_names[fact]});
        // A scorer that ran differently from the trials spoils only its own evidence. It does not show that
        // the trials were wrong, so the failure becomes a doubt.
        if (found.finding.status == FAILED && kind_saves_logits(seen->process->kind) &&
            !is_the_work(j->plan, seen))
            found.finding.status = UNKNOWN;
        if (found.finding.reason == FACT_PROVEN)
            seen->facts[fact] = &plain_proof;
        else if (duty == MUST_BE_PROVEN || !is_unsaid(&found.finding))
            seen->facts[fact] = finding_new(j->arena, found.finding);
    }
}

void facts_report(const Judgement *j, CheckResult *c) {
    Runs all = all_processes(j);
    for (ProcessFact fact = 0; fact < PROCESS_FACT_COUNT; fact++)
        EACH (seen, all) {
            const Finding *found = facts[fact].check == c->check ? (*seen)->facts[fact] : NULL;
            // A scorer whose log was cut short is run again. Only `correct` knows which of its tries count,
            // so facts that a scorer did not show are left to that check.
            bool is_for_correct = found && is_unsaid(found) && kind_saves_logits((*seen)->process->kind);
            if (found && found->status != PASSED && !is_for_correct)
                check_report(c, found->status, *found);
        }
}

const Finding *first_unproven(const ParsedProcess *seen) {
    const Finding *unsaid = NULL;
    for (ProcessFact fact = 0; fact < PROCESS_FACT_COUNT; fact++) {
        const Finding *found = seen->facts[fact];
        if (found && found->status != PASSED && finding_class(found) == ADVERSE)
            return found;
        unsaid = either(unsaid, found && is_unsaid(found) ? found : NULL);
    }
    return unsaid;
}
