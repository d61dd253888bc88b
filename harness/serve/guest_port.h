// Chooses the port that a server listens on inside the guest. Clients there are configured with it, so it
// must be the same at every start, whichever model is served.
#pragma once

#include "store/cache.h"

// Claims a port in the guest for the server whose port on this machine is `local_port`. The claim lasts until
// the arena is freed or the process ends.
bool guest_port_claim(Arena *a, const Cache *cache, int local_port, int *port, Error *err);
