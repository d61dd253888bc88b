// The reports on one judged run, from brief to full. Returned values belong to the judgement's arena.
#pragma once

#include "compare/comparison.h"
#include "render/document.h"

// The command as a user could type it.
const char *command_line(Arena *a, Strings env, Strings argv);
// The run compared with its plan's published figures. NULL if the plan has none, or if the run is rejected or
// a rehearsal.
const Comparison *against_published(const Judgement *j);
// Whether the published figures are for a different chip, which makes this run a new result. `published` may
// be NULL.
bool is_new_result(const Comparison *published);
// Adds the verdict and the checks that did not pass. `with_results` adds the table of results, and
// `with_standing` adds a line on how they compare with the published figures.
void add_brief(Document *doc, const Judgement *j, bool with_results, bool with_standing);
// Adds the verdict, the table of results, every check and the notes. If the bundle's `path` is not NULL, also
// adds the comparison with the plan's published figures.
void add_summary(Document *doc, const Judgement *j, const char *path);
// Returns the full report: what add_summary gives, and everything else that is known of the run.
Document run_document(const Judgement *j);
