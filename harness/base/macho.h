// Reads the headers of a Mach-O file, thin or universal, from untrusted bytes.
#pragma once

#include "base/text.h"

typedef struct {
    const char *architecture; // "arm64", "arm64e", "x86_64" or "other"
    bool library, is_signed, interposes;
    Strings dependencies;
    Strings optional;     // the dependencies that are weakly linked, and so may be absent
    Strings search_paths; // what @rpath stands for
} MachSlice;
typedef LIST(MachSlice) MachSlices;

// Returns one slice for each architecture, or none if the bytes are not a whole, well-formed 64-bit Mach-O
// file. The slices belong to the arena.
MachSlices macho_read(Arena *a, Bytes file);
// Like macho_read, but maps the file at `path` into memory, so it may be of any size.
MachSlices macho_read_file(Arena *a, const char *path);
// Such as "arm64, x86_64".
const char *macho_architectures(Arena *a, MachSlices slices);
bool macho_has(MachSlices slices, const char *architecture);
