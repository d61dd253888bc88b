// Whether a certificate still holds: the files and the machines are what they were when it was sealed.
#pragma once

#include "collect/run.h"
#include "judge/judgement.h"

// Everything is borrowed.
typedef struct {
    Machines *machines; // with the bundle's own request
    const Judgement *certified;
    Describe *describe;
    const char *bundle; // its path
    const char *folder; // from which it was chosen; or NULL
    Strings arguments;  // further ones for the server
    bool force;
} Serving;

// Loads the unlocked arm alone. With `as_served`, the plan becomes its server's, with the further arguments.
bool certificate_load(const Serving *s, bool as_served, Run **run, Error *err);
// Also opens the machines, and stages it.
bool certificate_stage(const Serving *s, bool as_served, Run **run, Error *err);
// Fails with what has changed, and what to do about that.
bool certificate_holds(const Serving *s, Error *err);
