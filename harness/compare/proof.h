// The results of a run's checks, in a form that can be compared between nights. A Proof is the result of one
// check, and a Doubt is a fault that the check found. A doubt's FindingClass (judge/finding.h) decides when
// it makes a bad night. Returned values belong to the arena.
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
    bool is_of_stock; // this proof says only whether the stock arm can do the work
    bool has_passed;  // some part of the check passed, even if it also has doubts
    LIST(Doubt) doubts;
} Proof;
typedef LIST(Proof) Proofs;

// Returns the proofs of a judged run. They share no memory with the judgement.
Proofs proofs_of(Arena *a, const Judgement *j);
// Returns why a run with the proofs `now` is bad, or NULL. `earlier` has the proofs of earlier runs, and
// `accepted` those of the night that the user accepted. A doubt makes the run bad in two cases:
//  - An earlier run passed that check without this doubt, and the doubt's class is not NOT_ASKED.
//  - The doubt is ADVERSE, and `accepted` lacks it or has it in a milder form.
const Finding *proofs_alarm(Arena *a, Proofs now, Proofs earlier, Proofs accepted);
// Adds to *earlier each proof of `now` that passed, unless *earlier already has a proof of that check with no
// doubts beyond the new proof's. Returns whether it added any.
bool proofs_learn(Arena *a, Proofs *earlier, Proofs now);
