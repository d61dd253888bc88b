// OpenSSH with one shared connection. Private to target/.
#pragma once

#include "target/target.h"

// On failure, *passing says whether a guest that is still booting would fail in that way.
bool ssh_connect(Target *target, const TargetOptions *options, bool *passing, Error *err);
void ssh_disconnect(Target *target);
// The argv that runs `line` in the login shell, over the shared connection and no other.
Strings ssh_session(Arena *a, const Target *target, const char *line);
