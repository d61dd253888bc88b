// Makes a run's preflight checks without running it, for `doctor` and `--dry-run`. The cache must be
// read-only, so that nothing is downloaded, started or kept.
#pragma once

#include "collect/run.h"

// Fills the run's preflight, going on after each problem. It also takes readings of each machine, and runs
// the probes from a scratch folder. Fails only if this machine itself can't be examined.
bool doctor_examine(Run *run, Describe *describe, Error *err);
// Fills in the run's staging as a real run would, but without contacting any other machine.
bool doctor_dry_run(Run *run, Error *err);
