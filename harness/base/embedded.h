// Files of the source tree that are compiled in: plans, the lock, scripts and the shim's source.
// scripts/embed.sh writes the definitions.
#pragma once

// The text of the file at `path` in the source tree, in static storage; NULL if it is not compiled in.
const char *embedded(const char *path);
