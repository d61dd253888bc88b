// Opening and sealing bundles, and printing, as several verbs do. Results belong to the arena.
#pragma once

#include "bundle/redact.h"
#include "bundle/seal.h"
#include "flow/flow.h"
#include "judge/compare.h"
#include "report/document.h"

// It points into itself, so it must stay where it is.
typedef struct {
    Contents contents;
    Record record;
    Judgement judgement; // by today's rules, whatever results.json says
    int sealed_rules;
    const char *sealed_verdict;
    bool foreign; // one of Cua's folders: only `contents` and the fields below are set
    size_t figures;
    Strings unlisted;
} Bundle;

// Checks the sums and derives everything again. A damaged bundle fails with STATUS_EVIDENCE.
bool bundle_check(Arena *a, const char *path, Bundle *bundle, Error *err);
bool bundle_check_contents(Arena *a, Bundle *bundle, Error *err);
// The same, for verbs that need a record: Cua's folders are refused.
bool bundle_open(Arena *a, const char *path, Bundle *bundle, Error *err);
// Redacts the record (in place), judges it as a reader would, and writes the bundle at `out`.
bool bundle_seal(Arena *a, Redactor *redactor, Record *record, const char *out, Bundle *bundle, Error *err);
// DATE-CHIP-MODEL.
const char *bundle_name(Arena *a, const Judgement *j);
int verdict_status(const Judgement *j, bool strict);
// Why the bundle does not belong under evidence/, or NULL.
const char *inadmissible(Arena *a, const Bundle *bundle, Redactor *redactor);
// Whether an entry of a folder claims to be a finished bundle.
bool looks_like_bundle(Arena *a, const char *folder, const char *name);
// Fails if writing the index would overwrite someone's own file.
bool check_index_is_ours(Arena *a, const char *folder, Error *err);
// Writes or (with `check`) compares the index of a folder. *problems gets what is wrong in it.
bool update_index(Arena *a, const char *folder, bool check, Strings *problems, size_t *count, Error *err);

// The bundles in a history's folder, oldest first.
bool history_load(Arena *a, const char *folder, Summaries *nights, Error *err);
// A run against the nights before it, or against all of them if it is not among them.
bool compare_with_history(Arena *a, const char *folder, const Summary *run, double margin, Comparison *c,
                          Error *err);
// Never removes the night named `spare`, which may be NULL.
bool history_prune(Arena *a, const char *folder, int keep, const char *spare, Error *err);

void print_document(const Document *doc);
void print_json(Arena *a, const Json *value);
// Writes the request's --junit and --summary files, if any. `c` may be NULL.
bool write_ci_reports(Arena *a, const Request *request, const Judgement *j, const Comparison *c,
                      const Document *doc, Error *err);
