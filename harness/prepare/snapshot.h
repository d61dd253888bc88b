// The snapshot of a run's inputs. A command's files are copied into this machine's store once, while the run
// holds the cache's lock. Every trial, and any --resume, then uses those copies, whatever happens to the
// user's own files. Results belong to the setup's arena.
#pragma once

#include "base/tree.h"
#include "prepare/setup.h"
#include "store/models.h"

// A large folder travels as a few tars, whose names in its pin say so. One of them holds only its empty
// folders.
bool is_pack(const char *name);
bool is_pack_of_folders(const char *name);
// Whether the folder with these entries must be packed.
bool needs_packing(TreeFiles entries);

// Whether it may hold a secret: only its owner may read it, and it is under 1 MiB.
bool is_private_file(const char *path);
// The entry for a file that is not part of a listed folder.
TreeFile entry_for_file(const char *name, const char *path);

// Copies the entries, and adds the copies to the pin's files. `source` is what snapshot_source gives. Without
// the cache's lock, as in a dry run, nothing is kept.
bool snapshot_take(Setup *setup, const char *source, TreeFiles entries, bool packs, ModelPin *pin,
                   Error *err);
// Names where one of the plan's files comes from. A later version from the same source replaces this one.
const char *snapshot_source(Arena *a, const char *key, const char *path);
// Keeps the snapshot for as long as that checkpoint exists.
bool snapshot_hold(const Setup *setup, const char *checkpoint, Error *err);

bool snapshot_holds(const Setup *setup, const ModelPin *pin);
// The copies as a model, checked against the pin. `given` is the path that the user named, or NULL.
bool snapshot_open(const Setup *setup, const ModelPin *pin, const char *given, Model *model, Error *err);

// Removes from this machine's store what nothing needs, which includes each private copy whose run is over.
void snapshots_sweep(const Cache *cache);
