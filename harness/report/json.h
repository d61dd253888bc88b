// results.json, and the parts of it that other documents share. The JSON that is returned belongs to the
// judgement's arena.
#pragma once

#include "judge/judgement.h"

Json *results_json(const Judgement *j);
// Writes the fields that say what was measured: date, plan, chip, systems and hashes.
void put_identity(Json *object, const Judgement *j);
void put_checks(Json *parent, const Judgement *j);
void put_workloads(Json *parent, const Judgement *j);
void put_answers(Json *object, Works works, Speeds speeds);
