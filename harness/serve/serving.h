// Serving what a bundle measured: in the guest, under the shim, behind a loopback port on this machine.
#pragma once

#include "serve/certificate.h"

// Refuses further arguments that the server can't be given. No machine is opened.
bool serving_check_arguments(const Serving *serving, Error *err);
// Runs until a stop signal or a failure, which it leaves in `err`. True if it came as far as a URL. The
// caller closes the machines.
bool serving_run(const Serving *serving, int port, Error *err);
