// Serving what a bundle measured: in the guest, under the shim, behind a loopback port on this machine.
#pragma once

#include "collect/run.h"
#include "judge/judgement.h"

enum { USUAL_PORT = 8080 };

// Everything is borrowed.
typedef struct {
    Machines *machines;
    const Judgement *certified;
    Describe *describe;
    const char *bundle; // its path
    Strings arguments;  // further ones for the server
    int port;           // 0 for the usual one, or any that is free
    bool force;
} Serving;

// Refuses further arguments that the server can't be given. No machine is opened.
bool serving_check_arguments(const Serving *serving, Error *err);
// Runs until a stop signal or a failure, which it leaves in `err`. The caller closes the machines.
void serving_run(const Serving *serving, Error *err);
