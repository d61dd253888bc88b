// OpenSSH with one shared connection, which the target owns until ssh_disconnect.
#pragma once

#include "remote/target.h"
#include "store/cache.h"

// How to connect to a target. The pointers are borrowed.
typedef struct {
    const Cache *cache; // when read-only, no VM is started and no host key is kept
    const char *ssh_config;
    bool use_password;
    // The VM is still booting and may accept a refused password later, so don't ask the user for another.
    bool is_patient;
} TargetOptions;

// How a connection failed. A guest that is still booting can fail in any way but the first.
typedef enum { SSH_WILL_NOT_WORK, SSH_NO_ANSWER, SSH_NO_ROUTE, SSH_LOGIN_REFUSED } SshFailure;

bool ssh_connect(Target *target, const TargetOptions *options, SshFailure *failure, Error *err);
// Forwards the loopback port `here` on this machine to the port `there` on the target, until the connection
// ends.
bool ssh_forward(const Target *target, int here, int there, Error *err);
void ssh_disconnect(Target *target);
// If ssh started this program as its SSH_ASKPASS helper, answers the prompt, sets *status to the exit code
// and returns true.
bool answer_askpass(const char *prompt, int *status);
