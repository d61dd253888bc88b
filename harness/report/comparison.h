// What is written about a comparison or a history. Results belong to the arena.
#pragma once

#include "base/json.h"
#include "judge/compare.h"
#include "report/document.h"

void add_comparison(Document *doc, const Comparison *c);
void put_comparison(Json *object, const Comparison *c);
// One test case for each figure, and with a judgement (which may be NULL) one for each check.
const char *junit_report(Arena *a, const Judgement *j, const Comparison *c);

// `comparisons` has one entry for each night.
Document history_document(Arena *a, Summaries nights, const Comparison *comparisons);
const char *history_csv(Arena *a, Summaries nights, const Comparison *comparisons);
Json *history_json(Arena *a, Summaries nights, const Comparison *comparisons);
