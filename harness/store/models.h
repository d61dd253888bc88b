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

// The path of a copy that is already on this machine, or NULL. It looks in three places: our cache, the path
// from which the model was pinned, and the Hugging Face cache.
const char *model_find(Arena *a, const Cache *cache, const ModelPin *pin);
// Whether `path` is where the model was downloaded. For a model whose pin has no hashes, that is the only
// evidence that it came from the hub.
bool model_is_download(Arena *a, const Cache *cache, const ModelPin *pin, const char *path);
// Returns the path in the cache to which the model would be downloaded.
const char *model_destination(Arena *a, const Cache *cache, const ModelPin *pin);
// Hashes the model at `path`, and fails unless it is the pinned one.
bool model_check(Arena *a, const Cache *cache, const ModelPin *pin, const char *path, Model *model,
                 Error *err);
// Finds, generates or downloads the model, and checks it. If `given` is not NULL, the copy at that path is
// checked and used instead.
bool model_obtain(Arena *a, const Cache *cache, const ModelPin *pin, const char *given, Model *model,
                  Error *err);
// For a dry run: where model_obtain would find or put the model. Nothing is hashed or downloaded.
Model model_foresee(Arena *a, const Cache *cache, const ModelPin *pin, const char *given);
// Hashes the file or folder at `path` to make a pin, and remembers that path for model_find.
bool model_pin(Arena *a, const Cache *cache, const char *path, ModelPin *pin, Error *err);

// Like model_pin, where only `files` count as part of the model at `path`.
bool model_pin_files(Arena *a, const Cache *cache, const char *path, Files files, ModelPin *pin, Error *err);
// Lists the file at `first`, followed by the other parts if it is a split GGUF.
bool model_list_parts(Arena *a, const char *first, Files *files, Error *err);

// Each file's name and hash.
Pairs file_hashes(Arena *a, Files files);
