// OpenSSH with one shared connection, which the target owns until ssh_disconnect.
#pragma once

#include "remote/target.h"
#include "store/cache.h"

// Borrowed.
typedef struct {
    const Cache *cache; // when read-only, no VM is started and no host key is kept
    const char *ssh_config;
    bool use_password;
} TargetOptions;

// On failure, *transient says whether a guest that is still booting would fail in that way.
bool ssh_connect(Target *target, const TargetOptions *options, bool *transient, Error *err);
// Forwards a loopback port here to one on the target, until the connection ends.
bool ssh_forward(const Target *target, int here, int there, Error *err);
void ssh_disconnect(Target *target);
// When ssh has started this program to ask it for the password, answers and returns true.
bool answer_askpass(const char *prompt, int *status);
