// A run under way: its machines, what is staged on them, and the record so far.
#pragma once

#include "bundle/redact.h"
#include "collect/gauge.h"
#include "collect/request.h"
#include "engine/engine.h"
#include "target/files.h"
#include "target/vm.h"

// One machine of the run. It owns its target, its gauge and its scratch folder there.
typedef struct {
    const char *name;
    Target target;
    const Os *os; // NULL until the site is open
    const char *home, *user, *hostname;
    const char *inherited; // an injection that its login shell sets up
    const char *store, *scratch;
    double free_bytes;

    const char *shim, *probe;
    Pairs files; // where the model and the plan's other files are
    int links;
    Child caffeinate;
    Gauge gauge;
} Site;

// What must be hashed again at the end.
typedef struct {
    Site *site;
    const char *what;
    Files files;
    const char *build; // listed again, since a library may have been added; else NULL
} Watch;

typedef struct {
    const char *machine, *llama; // as in an Arm
    Tools tools;
} Equipment;

typedef enum { FINE, WARNING, SHIM_FAULT, BLOCKER } Severity;

typedef struct {
    Severity severity;
    const char *subject, *detail;
    const char *fix; // NULL when all is fine
} Finding;

// Everything belongs to `arena`. session_close gives back what is held on the machines.
typedef struct {
    Arena *arena;
    Request request;
    Cache cache;
    Lock lock;
    Record record;
    bool exclusive; // the cache is claimed, so leftovers of an earlier run are ours to clear
    LIST(Site *) sites;
    Model *models;       // in the order of plan_models
    LIST(Watch) watches; // one for each of the record's pins
    LIST(Equipment) equipment;
    LIST(Finding) findings;
    Pairs raw;               // what the findings were read from, by title
    const char *shim_prefix; // of the shim's variables
    const char *work;        // the unfinished run's folder, or NULL
    bool under_way;          // the preflight has passed
    size_t raw_bytes;
} Session;

// Loads the plan, unless the record has one, and the lock; and names the sites. Touches no machine.
bool session_init(Session *s, Error *err);
bool site_open(Session *s, Site *site, Error *err);
bool session_open(Session *s, Error *err);
void session_close(Session *s);
// NULL when the run has no such machine.
Site *session_site(const Session *s, const char *name);
bool site_run(Session *s, const Site *site, Strings args, Reply *reply, Error *err);
// The same file by a path without commas, colons or spaces, which llama-bench and the loaders split at.
bool plain_path(Session *s, Site *site, const char **path, Error *err);
void keep_awake(Session *s);
// An open site that is this machine, added to the session if it has none; NULL on failure.
const Site *open_this_machine(Session *s, Error *err);
// Teaches the redactor every name and secret of the session's machines.
void redactor_know_session(Redactor *r, const Session *s);
