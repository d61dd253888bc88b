// What is said about one judged run. Results belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"
#include "report/document.h"

// As one could type it.
const char *command_line(Arena *a, Strings env, Strings argv);
// The verdict, the table, the checks and the notes.
void add_summary(Document *doc, const Judgement *j);
// That, and all else that is known.
Document run_document(const Judgement *j);
