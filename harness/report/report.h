// Everything that is written about one judged run. Results belong to the judgement's arena.
#pragma once

#include "judge/judge.h"
#include "report/document.h"

// What a certificate covers, or else why there is none.
const char *verdict_sentence(const Judgement *j);
// As one could type it.
const char *command_line(Arena *a, Strings env, Strings argv);
// The verdict, the table, the checks and the notes.
void add_summary(Document *doc, const Judgement *j);
// That, and all else that is known.
Document run_document(const Judgement *j);

const char *results_json(const Judgement *j);
// What was measured: date, plan, chip, systems and hashes.
void put_subject(Json *object, const Judgement *j);
void put_checks(Json *parent, const Judgement *j);
void put_workloads(Json *parent, const Judgement *j);
// null when there is no estimate.
void put_estimate(Json *parent, const char *key, Estimate estimate);

const char *results_csv(const Judgement *j);
const char *samples_csv(const Judgement *j);
const char *telemetry_csv(const Judgement *j);

// Every file of a bundle that follows from its record, results.json first.
Contents derived_files(const Judgement *j);
