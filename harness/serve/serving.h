// Serving what a bundle measured: in the guest, under the shim, behind a loopback port on this machine.
#pragma once

#include "serve/certificate.h"

// Fails if the user's extra arguments include one that the server can't be given. No machine is opened.
bool serving_check_arguments(const Serving *serving, Error *err);
// Serves until a stop signal or a failure, which it leaves in `err`. Returns true if the server came up and
// its URL was printed. The caller closes the machines.
bool serving_run(const Serving *serving, int port, Error *err);
