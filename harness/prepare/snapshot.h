// The snapshot of a run's inputs. A command's files are copied into this machine's store once, while the run
// holds the cache's lock. Every trial, and any --resume, then uses those copies, whatever happens to the
// user's own files. Returned values belong to the setup's arena.
#pragma once

#include "base/tree.h"
#include "prepare/setup.h"
#include "store/models.h"

// A large folder is stored and copied as a few tar files, called packs. These tell from a name in a pin
// whether the file is a pack, and whether it is the one pack that holds the empty folders.
bool is_pack(const char *name);
bool is_pack_of_folders(const char *name);
// Whether the folder with these entries must be packed.
bool needs_packing(TreeFiles entries);

// Whether the file may hold a secret: only its owner may read it, and it is under 1 MiB.
bool is_private_file(const char *path);
// Makes a TreeFile for a single file, as a folder's listing would.
TreeFile entry_for_file(const char *name, const char *path);

// Copies the entries into the store, as packs if `packs` is set, and adds the copies to the pin's files.
// `source` comes from snapshot_source. If we don't hold the cache's lock, as in a dry run, no copy is kept.
bool snapshot_take(Setup *setup, const char *source, TreeFiles entries, bool packs, ModelPin *pin,
                   Error *err);
// Returns a label for the origin of one of the plan's files. In a store, a newer copy with the same label
// replaces the older copy.
const char *snapshot_source(Arena *a, const char *key, const char *path);
// Protects the snapshot from garbage collection for as long as the path `checkpoint` exists.
bool snapshot_hold(const Setup *setup, const char *checkpoint, Error *err);

bool snapshot_holds(const Setup *setup, const ModelPin *pin);
// Fills in *model with the snapshot's copies of the pin's files, and checks their hashes. `given` is the path
// that the user named, or NULL.
bool snapshot_open(const Setup *setup, const ModelPin *pin, const char *given, Model *model, Error *err);

// Garbage-collects this machine's store. That includes the copies of private files whose runs are over.
void snapshots_sweep(const Cache *cache);
