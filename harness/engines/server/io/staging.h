// Putting a server on a machine, for any plan that has a GGUF model. Returned values belong to the setup's
// arena.
#pragma once

#include "prepare/staging.h"

// Puts server.sh and its requests beside a build.
bool served_stage_script(const Staging *staging, const RunMachine *machine, StagedBuild *build, Error *err);

// For a plan that does not measure a server: stages the llama-server of that arm's build, and pins it as
// "server".
bool served_stage_beside(Staging *staging, const Arm *arm, Error *err);
// Returns the build that has the arm's server: the arm's own build if the plan measures a server, and
// otherwise the build that served_stage_beside staged.
const StagedBuild *served_build(const Staging *staging, const Arm *arm);
// The hash that served_stage_beside would pin in the guest; NULL if its build has no server.
const char *served_digest(const Staging *staging);

// The largest context that the plan's model allows, or MAX_CONTEXT if it does not say. The model must already
// have been obtained.
int served_model_context(const Staging *staging);
