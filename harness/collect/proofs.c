// The processes outside the rounds: probes, correctness scores, and the stock control.
#include "collect/collect.h"

#include "collect/stage.h"
#include "judge/judge.h"

static const Process *last_proof(const Session *s, const char *kind, const Arm *arm, const char *label,
                                 int *tries) {
    const Process *last = NULL;
    *tries = 0;
    EACH (proof, s->record.proofs)
        if (equal(proof->kind, kind) && equal(proof->arm, arm->name) && equal(proof->label, label)) {
            last = proof;
            ++*tries;
        }
    return last;
}

static bool run_proof(Session *s, const Arm *arm, Process process, Error *err) {
    int tries;
    last_proof(s, process.kind, arm, process.label, &tries);
    process.id = format(s->arena, "%s-%s%s%s%s", process.kind, arm->name, process.label ? "-" : "",
                        or_else(process.label, ""), tries ? format(s->arena, "-try%d", tries + 1) : "");
    return run_process(s, arm, process, err);
}

// A scorer can exit 0 before its last lines are written. Any figure counts, however bad.
static bool is_whole(const Session *s, const Process *proof) {
    const Scorer *scorer = engine_of(&s->record.plan)->scorer;
    double divergence;
    if (!proof || proof->exit != 0)
        return false;
    if (equal(proof->kind, "reference"))
        return scorer->reference_is_sound(proof->out, proof->err);
    return !equal(proof->kind, "score") || scorer->score(proof->out, proof->err, &divergence);
}

// One crash proves nothing, so there is a second try. Lost output gets more, as time allows.
static bool prove(Session *s, const Arm *arm, Process process, Error *err) {
    enum { MIN_TRIES = 3, MAX_TRIES = 24, PATIENCE_SECONDS = 120 };
    double spent = 0;
    for (int tries = 0, crashes = 0;
         crashes < 2 && tries < (spent < PATIENCE_SECONDS ? MAX_TRIES : MIN_TRIES); tries++) {
        if (!run_proof(s, arm, process, err))
            return false;
        const Process *proof = &LAST(s->record.proofs);
        if (is_whole(s, proof))
            break;
        crashes += proof->exit != 0;
        spent += proof->seconds;
    }
    return true;
}

static bool probe(Session *s, const Arm *arm, const char *label, Error *err) {
    Arena *a = s->arena;
    const Site *site = session_site(s, arm->machine);
    int tries;
    if (!site || !site->probe || is_whole(s, last_proof(s, "probe", arm, label, &tries)))
        return true;
    Process process = {.kind = "probe",
                       .label = label,
                       .env = arm_environment(a, s, site, arm),
                       .argv = STRINGS(site->probe, format(a, "%d", arm->shim.family_max), "--families")};
    EACH (variable, process.env)
        if (label && contains(*variable, "APPLE_FAMILY_MAX="))
            *variable = format(a, "%sx", *variable);
    return prove(s, arm, process, err);
}

bool collect_probes(Session *s, Error *err) {
    const Plan *plan = &s->record.plan;
    if (!probe(s, &plan->core[STOCK], NULL, err) || !probe(s, &plan->core[UNLOCKED], NULL, err) ||
        !probe(s, &plan->core[UNLOCKED], "malformed", err))
        return false;
    EACH (arm, plan->arms)
        if ((arm->role == HOST || (arm->role == EXTRA && arm->shimmed)) && !probe(s, arm, NULL, err))
            return false;
    return true;
}

static bool score(Session *s, const Arm *arm, const char *mode, const char *reference, Error *err) {
    Arena *a = s->arena;
    const Plan *plan = &s->record.plan;
    Process process = {
        .kind = "score",
        .label = mode,
        .env = arm_environment(a, s, session_site(s, arm->machine), arm),
        .argv = engine_of(plan)->scorer->command(a, plan, arm_tools(s, arm), mode, NULL, reference)};
    if (!prove(s, arm, process, err))
        return false;
    // Only stock can show that a failure is the shim's, so it is scored even when it is not measured.
    bool needs_control = arm->role == UNLOCKED && !plan_role(plan, STOCK) &&
                         observe(a, &s->record, &LAST(s->record.proofs)).failure;
    return !needs_control || score(s, &plan->core[STOCK], mode, reference, err);
}

static bool score_machine(Session *s, const Arm *plain, Error *err) {
    Arena *a = s->arena;
    const Plan *plan = &s->record.plan;
    const Scorer *scorer = engine_of(plan)->scorer;
    const Tools *tools = arm_tools(s, plain);
    const Site *site = session_site(s, plain->machine);
    if (!scorer || !tools || !tools->scorer)
        return true;

    const char *reference = path_join(a, site->scratch, "reference.kld");
    Strings modes = scorer->modes(a, plan);
    bool referenced = false;
    int tries;
    EACH (arm, plan->arms)
        EACH (mode, modes) {
            const Process *last = last_proof(s, "score", arm, *mode, &tries);
            if (arm->role == EXTRA || !equal(arm->machine, site->name) || is_whole(s, last) ||
                (tries > 1 && last->exit != 0))
                continue;
            // The reference lives in the scratch folder, so a resumed run makes it again.
            File text;
            if (!referenced) {
                inform("Checking the %s's output against its CPU", site->name);
                if (!stage_text(s, site, "harness/engine/reference.txt", &text, err) ||
                    !prove(s, plain,
                           (Process){.kind = "reference",
                                     .env = arm_environment(a, s, site, plain),
                                     .argv = scorer->command(a, plan, tools, NULL, text.path, reference)},
                           err))
                    return false;
                referenced = true;
                if (!is_whole(s, &LAST(s->record.proofs)))
                    return true;
            }
            if (!score(s, arm, *mode, reference, err))
                return false;
        }
    return true;
}

bool collect_scores(Session *s, Error *err) {
    return score_machine(s, &s->record.plan.core[STOCK], err) &&
           score_machine(s, &s->record.plan.core[HOST], err);
}

bool collect_control(Session *s, int job, Error *err) {
    const Arm *stock = &s->record.plan.core[STOCK];
    Process process = {.kind = "control"};
    inform("The unlocked arm failed twice; trying the same work without the shim");
    return trial_command(s->arena, s, stock, job, &process, err) && run_proof(s, stock, process, err);
}
