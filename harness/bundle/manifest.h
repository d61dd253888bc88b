// A record as files: manifest.json, raw/ and shim/. Everything belongs to the arena.
#pragma once

#include "bundle/record.h"

// The format that this release writes. It reads every earlier one.
enum { BUNDLE_FORMAT = 5 };
#define MANIFEST_NAME "manifest.json"
#define MANIFEST_MAX_BYTES (4 * MIB)
#define RAW_FILE_MAX_BYTES (4 * MIB)

// Reads the manifest and the files that it names, whose names are added to *used. What only a later
// release can read fails with STATUS_INPUT, and damage with STATUS_EVIDENCE.
bool record_read(Arena *a, const Contents *contents, Record *record, Strings *used, Error *err);
// The plan is written as its source stands, so resolve it first.
Json *manifest_json(Arena *a, const Record *record);
void process_files(Arena *a, const Process *process, Contents *contents);
// The manifest, raw/ and shim/, sorted.
Contents record_contents(Arena *a, const Record *record);
