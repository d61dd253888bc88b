// The preflight without the run: for `doctor` and for `--dry-run`. The cache must be read-only, so
// that nothing is downloaded, started or kept.
#pragma once

#include "collect/run.h"

// Fills the run's preflight, going on past each miss. It also reads each machine and runs the probes,
// from a scratch folder. Fails only if this machine itself can't be examined.
bool doctor_examine(Run *run, Describe *describe, Error *err);
// Contacts no other machine, and leaves the run's staging as a run would make it.
bool doctor_dry_run(Run *run, Error *err);
