// Opening a target, which may mean booting its VM, and closing it again.
#pragma once

#include "remote/ssh.h"

bool target_open(Target *target, const TargetOptions *options, Error *err);
// Closes the connection. If metalproof started the VM and nobody else uses it, this also stops the VM.
// Harmless on a target that is not open.
void target_close(Target *target);
