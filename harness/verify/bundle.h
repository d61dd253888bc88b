// Opening a bundle, which means verifying it. Everything belongs to the arena.
#pragma once

#include "verify/derived.h"

// It points into itself, so it must stay where it is.
typedef struct {
    Contents contents;
    Record record;
    Judgement judgement;
    Claim claim;
    // One of Cua's folders has no record, only `contents` and these.
    bool is_cua_evidence;
    size_t figures;
    Strings unlisted;
} Bundle;

// Checks the sums and derives the data files again. A damaged bundle fails with STATUS_EVIDENCE, and
// one from a later release with STATUS_INPUT.
bool bundle_check(Arena *a, const char *path, Bundle *bundle, Error *err);
// Like bundle_check, once `contents` is set.
bool bundle_check_contents(Arena *a, Bundle *bundle, Error *err);
// Like bundle_check, for commands that need a record. Cua's folders are refused, and errors name the path.
bool bundle_open(Arena *a, const char *path, Bundle *bundle, Error *err);
// The pages that are not what this release makes of the record. Nobody vouches for those.
Strings unvouched_pages(Arena *a, const Bundle *bundle);
// Whether an entry of a folder claims to be a finished bundle.
bool looks_like_bundle(Arena *a, const char *folder, const char *name);
// DATE-CHIP-MODEL.
const char *bundle_name(Arena *a, const Judgement *j);
