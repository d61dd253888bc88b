// What is said about one judged run. Results belong to the judgement's arena.
#pragma once

#include "compare/comparison.h"
#include "render/document.h"

// The command as a user could type it.
const char *command_line(Arena *a, Strings env, Strings argv);
// NULL unless the plan has published figures that this run could speak to.
const Comparison *against_published(const Judgement *j);
// Whether that comparison, which may be NULL, is for another chip.
bool is_new_result(const Comparison *published);
// The verdict, the table, and the checks that did not pass. The standing is against the published figures.
void add_brief(Document *doc, const Judgement *j, bool with_results, bool with_standing);
// The verdict, the table, every check and the notes. With the bundle's `path`, also the
// comparison with the plan's published figures.
void add_summary(Document *doc, const Judgement *j, const char *path);
// The summary, and everything else that is known of the run.
Document run_document(const Judgement *j);
