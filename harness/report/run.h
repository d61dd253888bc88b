// What is said about one judged run. Results belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"
#include "render/document.h"

// The command as a user could type it.
const char *command_line(Arena *a, Strings env, Strings argv);
// A `metalproof run` that asks for the same work, as far as the bundle shows it. Files have their bare names.
const char *request_line(const Judgement *j);
// What to do after a run that is sealed at `path`, in one line.
const char *next_step(const Judgement *j, const char *path, bool can_serve);
// The verdict, the table, the checks and the notes. With the bundle's `path`, also the
// comparison with the plan's published figures.
void add_summary(Document *doc, const Judgement *j, const char *path);
// The summary, and everything else that is known of the run.
Document run_document(const Judgement *j);
