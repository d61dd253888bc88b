// What is said about one judged run. Results belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"
#include "render/document.h"

// As one could type it.
const char *command_line(Arena *a, Strings env, Strings argv);
// A `metalproof run` that asks for the same work, as far as the bundle shows it. Files have their bare names.
const char *request_line(const Judgement *j);
// What to do after a run that is sealed at `path`, in one line.
const char *next_step(const Judgement *j, const char *path, bool can_serve);
// The verdict, the table, the checks and the notes. With `path`, where the bundle is, also how it
// stands to the figures that its plan has as published.
void add_summary(Document *doc, const Judgement *j, const char *path);
// That, and all else that is known.
Document run_document(const Judgement *j);
