// What is settled about a run before any machine is touched. Everything is borrowed or in the arena.
#pragma once

#include "plan/lock.h"
#include "prepare/request.h"
#include "store/cache.h"

typedef struct {
    Arena *arena;
    const Request *request;
    const Cache *cache;
    Plan *plan;
    Lock lock;
    Overrides overrides; // the request's, which an engine may rewrite as it makes the plan
    bool took_stdin;     // our own stdin was pinned as one of the plan's files
    bool can_serve;      // the guest has a server for the plan's model; known once the run is over
    Pairs for_receipt;   // extra keys and values to save in the bundle's receipt
    Pairs given;         // the path that the user gave for each file, by its key in the plan
    Pairs snapshot;      // maps a pinned hash to the path of this run's copy; see snapshot.h
} Setup;

// True for --guest local without --host. The harness then runs inside the guest, so this machine is not the
// host.
bool request_lacks_host(const Request *request);
// Applies the request's overrides to the setup's plan, and pins any release that --build names.
bool setup_override(Setup *setup, Error *err);
// Adds the plan's build to the lock, if the request named a release that is not there.
bool setup_pin_release(Setup *setup, Error *err);
// Names the pin after `path`, adds it to the lock, and returns the name. If that name is taken, it gets a
// suffix: a few digits of the hash if `is_model`, and otherwise a counter, since the hash of another file may
// be private.
const char *setup_add_new_pin(Setup *setup, ModelPin *pin, const char *path, bool is_model);
// Writes the pins that the plan uses under the key "pins", in the format of a lock file.
void setup_put_pins(const Setup *setup, Json *into);
// Makes the bundle's receipt from the options, the plan, the pins and the paths of the files.
Json *setup_receipt(const Setup *setup);
// Restores the plan, the pins and the paths of the files from the request's receipt.
bool setup_recall(Setup *setup, Error *err);
// Returns the path of the key file that this run uses to hash private values (see store/private.h).
const char *setup_key_path(const Setup *setup);
// Makes a name for a plan or a pin from a file's name. The name belongs to the arena.
const char *name_for_file(Arena *a, const char *path);
// The path that the user gave for the plan's file `what`, such as "model", or NULL.
const char *model_given(const Setup *setup, const char *what);
