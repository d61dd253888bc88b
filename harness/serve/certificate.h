// Checks whether a certificate still holds, which means that the files and the machines are what they were
// when it was sealed.
#pragma once

#include "collect/run.h"
#include "judge/judgement.h"

// What `serve` was asked to serve. Everything is borrowed.
typedef struct {
    Machines *machines; // their request is the one that made the bundle
    const Judgement *certified;
    Describe *describe;
    const char *bundle;   // its path
    const char *folder;   // the folder of bundles from which it was chosen, or NULL
    Strings arguments;    // extra arguments for the server
    int port, guest_port; // as the user asked, or 0
    bool force;
} Serving;

// Loads the bundle's plan as a run with only the unlocked arm. With `as_served`, the plan is converted to a
// server's plan, with the extra arguments.
bool certificate_load(const Serving *s, bool as_served, Run **run, Error *err);
// Like certificate_load, and also opens the machines and stages the run's files.
bool certificate_stage(const Serving *s, bool as_served, Run **run, Error *err);
// Fails if a file or a machine has changed since the bundle was sealed, saying what changed and what to do.
// With `force`, it only warns.
bool certificate_holds(const Serving *s, Error *err);
