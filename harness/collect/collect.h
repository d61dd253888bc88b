// Running the processes of a staged session. Whatever is already in the record is not run again,
// which is all there is to resuming.
#pragma once

#include "collect/session.h"

// Runs `process` (whose id, kind, argv and env are set) for `arm`, and adds it to the record.
// A trial also gets its wait for calm and its readings.
bool run_process(Session *s, const Arm *arm, Process process, Error *err);
bool collect_probes(Session *s, Error *err);
bool collect_scores(Session *s, Error *err);
// The stock arm's work, outside the rounds, to tell a broken shim from a broken set-up.
bool collect_control(Session *s, int job, Error *err);
bool collect_rounds(Session *s, Error *err);
// Whether the record already shows that the shim does not work, so that going on is pointless.
bool shim_is_broken(const Session *s);

// For --dry-run: works out every arm's paths and flags without touching another machine.
bool preview(Session *s, Error *err);
// The benchmark's command for one trial.
bool trial_command(Arena *a, const Session *s, const Arm *arm, int job, Process *process, Error *err);
