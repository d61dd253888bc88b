// Reads the headers of a Mach-O file, thin or universal, from untrusted bytes.
#pragma once

#include "base/text.h"

typedef struct {
    const char *architecture; // "arm64", "arm64e", "x86_64" or "other"
    bool library, is_signed, interposes;
    Strings dependencies;
    Strings optional;     // those of them that may be absent
    Strings search_paths; // what @rpath stands for
} MachSlice;
typedef LIST(MachSlice) MachSlices;

// No slices when the bytes are not a whole, well-formed 64-bit Mach-O file.
MachSlices macho_read(Arena *a, Bytes file);
// The same for a file of any size.
MachSlices macho_read_file(Arena *a, const char *path);
// Such as "arm64, x86_64".
const char *macho_architectures(Arena *a, MachSlices slices);
bool macho_has(MachSlices slices, const char *architecture);
