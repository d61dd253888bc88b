// Reads and writes models.lock, which lists the expected hash of each model and build. Everything belongs to
// the arena.
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

typedef struct {
    const char *name; // within the model's folder, or the file's own name
    const char *sha256;
    double size;
} PinnedFile;
typedef LIST(PinnedFile) PinnedFiles;

typedef struct {
    const char *name;
    const char *repository, *revision; // on Hugging Face; NULL for a model that only exists locally
    bool generated, folder;
    bool is_local_only; // only LOCAL_LOCK has a model of this name
    bool selected;      // the model is only the listed files of its folder, and any others there are ignored
    PinnedFiles files;  // empty for a folder that is pinned by its revision alone
} ModelPin;

// Any field but the name may be NULL: a pin holds only what is known.
typedef struct {
    const char *name;
    const char *version; // as the engine reports it
    const char *url, *archive_sha256, *executable_sha256;
} BuildPin;

typedef struct {
    LIST(ModelPin) models;
    LIST(BuildPin) builds;
} Lock;

// The lock file in the working folder. `models pin` writes to it by default.
#define LOCAL_LOCK "models.lock"

// Loads the built-in lock, then LOCAL_LOCK if it exists, and then `path` unless that is NULL. A later entry
// replaces an earlier one of the same name.
bool lock_load(Arena *a, const char *path, Lock *lock, Error *err);
bool lock_parse(Arena *a, const char *name, const char *text, Lock *lock, Error *err);
bool lock_has_model(const Lock *lock, const char *name);
bool lock_model(Arena *a, const Lock *lock, const char *name, const ModelPin **pin, Error *err);
bool lock_build(Arena *a, const Lock *lock, const char *name, const BuildPin **pin, Error *err);
// Writes the pin into the lock file at `path`, creating it or keeping its other entries.
bool lock_save_model(Arena *a, const char *path, const ModelPin *pin, Error *err);
void lock_put_model(Json *entry, const ModelPin *pin);
void lock_put_build(Json *entry, const BuildPin *pin);

// One hash for a set of files, given as pairs of name and hash. For a single file it is that file's hash. For
// several, it is the hash of their sorted listing in the format of shasum. For none, it is NULL.
const char *files_digest(Arena *a, Pairs files);
// Compares two lists of (name, hash) pairs. Returns the name of the first file whose hash differs or that is
// in only one list, or NULL if the lists match.
const char *first_changed_file(Pairs before, Pairs now);
const char *model_digest(Arena *a, const ModelPin *pin);
// REPOSITORY@REVISION, or NULL for a model that only exists locally.
const char *model_version(Arena *a, const ModelPin *pin);
// The total size in bytes, or NAN if the files are not known.
double model_size(const ModelPin *pin);
// When a plan or a pin is named after a file, the file's name is cut to this many characters. A server's plan
// has the lower limit, to leave room for the server's name.
enum { LONGEST_FILE_NAME = 36, LONGEST_SERVED_NAME = 35 };
// Whether the name is safe to use as it is in a file name, a CSV cell and a command line.
bool is_plain_name(const char *name);

// The number of parts of a split GGUF model, whose first part is called NAME-00001-of-0000N.gguf. It is 1 for
// any other name.
int split_gguf_parts(const char *path);
// Returns the path of part `index`, counted from 0, of the split model whose first part is `first`. The path
// belongs to the arena, or is `first` itself.
const char *split_gguf_part(Arena *a, const char *first, int index);
