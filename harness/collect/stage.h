// Getting the model, the build and the shim onto each machine, and pinning them there.
#pragma once

#include "collect/session.h"

// Where a driver's Python is looked for, on every machine.
#define DRIVER_ENVIRONMENT "~/.metalproof-python"

// The shim and the probe for one system, on this machine. `shim` and `probe` come first.
bool kit_find(Session *s, const Os *os, Files *kit, Error *err);
bool kit_stage(Session *s, Site *site, Error *err);
// The variables that inject the shim for an arm, after the arm's own.
Strings arm_environment(Arena *a, const Session *s, const Site *site, const Arm *arm);

// The lock's entry for the plan's build; NULL if the plan names none.
bool build_pin(Session *s, const BuildPin **pin, Error *err);
// The build that the user named for this arm, on its own machine; NULL if it gets ours.
const char *build_named_for(const Session *s, const Arm *arm);
// Ours, on this machine. It is downloaded if need be, unless the cache is read-only.
bool build_source(Session *s, const Os *os, const char **path, Error *err);
// A NULL target is this machine. The program comes first, and the files are not hashed yet.
bool build_list(Session *s, const Target *target, const char *path, Files *files, Error *err);
// Fails for a local build that is known not to work from a copy.
bool build_can_move(Session *s, const Site *site, Files files, Error *err);
void build_tools(Session *s, Files files, Tools *tools);
// Fills in what the build's programs say with -h. Fails if the program does not start.
bool build_ask_help(Session *s, const Site *site, Tools *tools, Error *err);
// The executable that an engine without a build of its own runs on this site.
bool find_executable(Session *s, const Site *site, const char **path, Error *err);
bool build_stage(Session *s, const Arm *arm, Tools *tools, Error *err);

// Puts a compiled-in file on a site.
bool stage_text(Session *s, const Site *site, const char *embedded_path, File *staged, Error *err);

// The model and the plan's other files: what each is called in the plan, and in the lock.
Pairs plan_models(Arena *a, const Plan *plan);
// The copy of one of those that the user named, or NULL.
const char *model_given(const Session *s, const char *what);
// Gets them onto this machine and checks them against the lock.
bool obtain_models(Session *s, Error *err);
// Records hashed files as a pin, to be hashed again by pins_finish.
void pin_files(Session *s, Site *site, Pin pin, Files files, const char *build);
bool stage_all(Session *s, Error *err);
bool pins_finish(Session *s, Error *err);
const Tools *arm_tools(const Session *s, const Arm *arm);
