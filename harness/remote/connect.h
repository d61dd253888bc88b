// Opening a target, which may mean booting its VM, and closing it again.
#pragma once

#include "remote/ssh.h"

bool target_open(Target *target, const TargetOptions *options, Error *err);
// Stops the VM if it is ours. Harmless on a target that is not open.
void target_close(Target *target);
