// The Hugging Face hub: its addresses, and the files of a revision. Returned values belong to the arena.
#pragma once

#include "plan/lock.h"
#include "store/cache.h"

const char *hub_url(Arena *a, const char *path);
// Lists the revision's files, with the sizes and hashes that the hub gives. *revision is an in/out parameter:
// a branch or a tag is replaced by its commit.
bool hub_list(Arena *a, const Cache *cache, const char *repository, const char **revision, PinnedFiles *files,
              Error *err);
// Fills in all of a pin but its name. `typed` is what follows "hf:", either OWNER/REPO/FILE or
// OWNER/REPO:QUANTISATION, optionally followed by @REVISION.
bool hub_pin(Arena *a, const Cache *cache, const char *typed, ModelPin *pin, Error *err);
// Turns OWNER/REPO:QUANT, or a model's address as a browser shows it, into the spelling that starts with hf:.
// Any other text is returned as it is.
const char *hub_spelling(Arena *a, const char *typed);
