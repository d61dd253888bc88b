// What a run proved and what it doubted, and which doubts make a bad night. Only a doubt's class decides
// that; see finding.h. Results belong to the arena.
#pragma once

#include "judge/judgement.h"

typedef struct {
    FindingClass class;
    int kind; // equal for two doubts that tell of the same thing
    const Finding *finding;
} Doubt;

// One check, or one shape of a kernel.
typedef struct {
    const char *check_id;
    bool is_kernel;
    bool is_of_stock; // it only says whether stock can do the work
    bool has_passed;  // apart from its doubts
    LIST(Doubt) doubts;
} Proof;
typedef LIST(Proof) Proofs;

// A copy that shares nothing with the judgement.
Proofs proofs_of(Arena *a, const Judgement *j);
// Why a run with the proofs `now` is bad, or NULL. An adverse doubt counts unless `accepted` has it too.
// That one, and any doubt for missing evidence, counts once a proof in `earlier` was free of it.
const Finding *proofs_alarm(Arena *a, Proofs now, Proofs earlier, Proofs accepted);
// Adds each of `now` that shows something new. True if there was one.
bool proofs_learn(Arena *a, Proofs *earlier, Proofs now);
