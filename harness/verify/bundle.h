// Opening a bundle, which means verifying it. Everything belongs to the arena.
#pragma once

#include "verify/derived.h"

// An opened bundle. It holds pointers to its own fields, so it must not be copied or moved.
typedef struct {
    Contents contents;
    Record record;
    Judgement judgement;
    Claim claim;
    // An evidence folder that Cua published has no record. For such a folder, only `contents` and the fields
    // below are set. `figures` counts the figures that were checked, and `unlisted` names the files that have
    // no checksum.
    bool is_cua_evidence;
    size_t figures;
    Strings unlisted;
} Bundle;

// Checks the sums and derives the data files again. A damaged bundle fails with STATUS_EVIDENCE, and
// one from a later release with STATUS_INPUT.
bool bundle_check(Arena *a, const char *path, Bundle *bundle, Error *err);
// Like bundle_check, for a bundle whose `contents` are already loaded.
bool bundle_check_contents(Arena *a, Bundle *bundle, Error *err);
// Like bundle_check, for commands that need a record. Cua's folders are refused, and errors name the path.
bool bundle_open(Arena *a, const char *path, Bundle *bundle, Error *err);
// The names of the bundle's pages that differ from what this release would write. They may have been edited,
// so we can't vouch for them.
Strings unvouched_pages(Arena *a, const Bundle *bundle);
// Whether the entry `name` in `folder` appears to be a finished bundle, packed or not. It is not verified.
bool looks_like_bundle(Arena *a, const char *folder, const char *name);
// The name under which a bundle is packed or submitted: DATE-CHIP-MODEL.
const char *bundle_name(Arena *a, const Judgement *j);
