// The results of a run's checks, in a form that can be compared between nights. A Proof is the result of one
// check, and a Doubt is a fault that the check found. Whether a doubt makes a bad night depends only on its
// FindingClass; see judge/finding.h. Results belong to the arena.
#pragma once

#include "judge/judgement.h"

typedef struct {
    FindingClass class;
    int kind; // from finding_kind: equal for two doubts about the same thing
    const Finding *finding;
} Doubt;

// The result of one check, or of one kernel at one shape.
typedef struct {
    const char *check_id;
    bool is_kernel;
    bool is_of_stock; // it only says whether stock can do the work
    bool has_passed;  // some part of the check passed, even if it also has doubts
    LIST(Doubt) doubts;
} Proof;
typedef LIST(Proof) Proofs;

// A copy that shares nothing with the judgement.
Proofs proofs_of(Arena *a, const Judgement *j);
// Why a run with the proofs `now` is bad, or NULL. An ADVERSE doubt makes it bad, unless `accepted` has the
// same doubt and it has not grown worse. An accepted doubt, or one for missing evidence, makes it bad only if
// a proof in `earlier` was free of that doubt.
const Finding *proofs_alarm(Arena *a, Proofs now, Proofs earlier, Proofs accepted);
// Adds to *earlier each proof of `now` that passed, unless an earlier one of the same check was at least as
// free of doubts. Returns whether it added any.
bool proofs_learn(Arena *a, Proofs *earlier, Proofs now);
