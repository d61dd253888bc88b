// Converts between a record and its files: manifest.json, raw/ and shim/. Everything belongs to the arena.
#pragma once

#include "bundle/record.h"

// The format that this release writes. It reads every earlier one.
enum { BUNDLE_FORMAT = 5 };
#define MANIFEST_NAME "manifest.json"
#define MANIFEST_MAX_BYTES (4 * MIB)
#define RAW_FILE_MAX_BYTES (4 * MIB)

// Reads the manifest and the files that it names, and adds their names to *used. A bundle that needs a later
// release fails with STATUS_INPUT, and a damaged one with STATUS_EVIDENCE.
bool record_read(Arena *a, const Contents *contents, Record *record, Strings *used, Error *err);
// The manifest gets a copy of the plan's JSON (`plan.source`), not its fields, so resolve the plan first.
Json *manifest_json(Arena *a, const Record *record);
void process_files(Arena *a, const Process *process, Contents *contents);
// All of the record's files (the manifest, raw/ and shim/), sorted by name.
Contents record_contents(Arena *a, const Record *record);
