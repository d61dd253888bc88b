// An unfinished run on disk: a folder like a bundle's, unredacted and unsealed, with the request.
#pragma once

#include "collect/session.h"

#define WORK_SUFFIX ".partial"
#define REQUEST_NAME "request.json"

bool work_create(Session *s, Error *err);
// Writes the manifest; on return it survives a power cut.
bool work_save(Session *s, Error *err);
// Adds a finished process to the record, and to the disk if there is a folder. It copies its strings.
bool work_add(Session *s, const Process *process, Error *err);
// Fills the session's request and record from the folder `work`.
bool work_load(Session *s, const char *work, Error *err);
// Fails if the pins or systems found now are not those that the run began with. Carries over what
// counts against the earlier rounds.
bool work_unchanged(Session *s, const Record *before, Error *err);
