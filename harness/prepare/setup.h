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
    Pairs for_receipt;   // further texts that the bundle's receipt keeps
    Pairs given;         // the files that the user named, by what the plan calls them
    Pairs snapshot;      // for each hash among the pins, the copy that this run uses; see snapshot.h
} Setup;

// True for --guest local without --host. The harness then runs inside the guest, so this machine is not the
// host.
bool request_lacks_host(const Request *request);
// Takes a plan that was made or read, applies the request's overrides, and pins any release that it names.
bool setup_override(Setup *setup, Error *err);
// Adds the plan's build to the lock, if the request named a release that is not there.
bool setup_pin_release(Setup *setup, Error *err);
// Adds a model's pin that has no name yet. The pin is named after `path`, and that name is returned.
// If the name is taken, only a model's gets some digits of its hash, since any other file may be private.
const char *setup_add_new_pin(Setup *setup, ModelPin *pin, const char *path, bool is_model);
// Writes the pins that the plan uses as "pins", a lock of their own.
void setup_put_pins(const Setup *setup, Json *into);
// Makes the bundle's receipt from the options, the plan, the pins and the paths of the files.
Json *setup_receipt(const Setup *setup);
// Restores the plan, the pins and the paths of the files from the request's receipt.
bool setup_recall(Setup *setup, Error *err);
// The file with the key under which this run hashes what is private; see store/private.h.
const char *setup_key_path(const Setup *setup);
// What a plan or a pin for that file is called. It belongs to the arena.
const char *name_for_file(Arena *a, const char *path);
// The path that the user gave for the plan's file `what`, such as "model", or NULL.
const char *model_given(const Setup *setup, const char *what);
