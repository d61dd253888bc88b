// Getting a pinned model onto this machine, and proving that it is the pinned one.
#pragma once

#include "plan/lock.h"
#include "store/cache.h"

// One file of a model or build, on some machine.
typedef struct {
    const char *name; // relative to the set's folder
    const char *path; // where it is read
    const char *link; // for a symbolic link, the sibling that it names
    const char *sha256;
    bool is_private; // it may hold a secret, so no copy outlives the run, and its plain hash is not published
} File;
typedef LIST(File) Files;

typedef struct {
    const ModelPin *pin;
    const char *path; // the file, or the folder
    Files files;
} Model;

// Where the model already is (our cache, a pinned candidate, the Hugging Face cache), or NULL.
const char *model_find(Arena *a, const Cache *cache, const ModelPin *pin);
// Whether `path` is where the model was downloaded. Nothing else shows that a model with no hash is the
// hub's.
bool model_is_download(Arena *a, const Cache *cache, const ModelPin *pin, const char *path);
// Where a download puts it.
const char *model_destination(Arena *a, const Cache *cache, const ModelPin *pin);
// Hashes the model at `path`, and fails unless it is the pinned one.
bool model_check(Arena *a, const Cache *cache, const ModelPin *pin, const char *path, Model *model,
                 Error *err);
// Finds, generates or downloads the model, and checks it. `given`, if not NULL, is used instead.
bool model_obtain(Arena *a, const Cache *cache, const ModelPin *pin, const char *given, Model *model,
                  Error *err);
// Where model_obtain would find or put the model, with nothing read or fetched.
Model model_foresee(Arena *a, const Cache *cache, const ModelPin *pin, const char *given);
// Makes a pin of the file or folder at `path`, and remembers where it lies.
bool model_pin(Arena *a, const Cache *cache, const char *path, ModelPin *pin, Error *err);

// Like model_pin, where only `files` count as part of the model at `path`.
bool model_pin_files(Arena *a, const Cache *cache, const char *path, Files files, ModelPin *pin, Error *err);
// The file at `first`, and the later parts of a split GGUF.
bool model_list_parts(Arena *a, const char *first, Files *files, Error *err);

// Each file's name and hash.
Pairs file_hashes(Arena *a, Files files);
