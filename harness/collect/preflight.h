// What `doctor` and `run` both look at before time is spent. Each adds to the session's findings.
#pragma once

#include "collect/session.h"

// `fix` may be NULL.
PRINTF(5, 6)
void add_finding(Session *s, Severity severity, const char *subject, const char *fix, const char *format,
                 ...);
void inspect_site(Session *s, const Site *site);
// Looks for what would keep a program from running or from taking the shim. `role` is the machine
// that is to run it.
bool inspect_program(Session *s, const Site *site, const char *role, const char *path, Error *err);
void inspect_tools(Session *s, const char *role, const Tools *tools);
void inspect_shim(Session *s);
void inspect_probes(Session *s);
// For `run`: shows the findings from `*shown` on, and fails at a blocker. A fault of the shim is
// not one, since the run's job is to record it.
bool heed_findings(const Session *s, size_t *shown, Error *err);
