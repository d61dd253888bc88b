// The parts of the judge. Private to judge/.
#pragma once

#include "judge/judge.h"

PRINTF(4, 5) void report(Judgement *j, CheckId id, CheckStatus status, const char *format, ...);
PRINTF(2, 3) void add_note(Judgement *j, const char *format, ...);
// A kept trial of one of the three arms that the certificate is about.
bool counts(const Observed *trial);
// A whole trial of those arms, kept or not: a busy machine excuses no wrong device or missing shim.
bool bears_witness(const Observed *trial);
// Such as "the stock trial of round 2".
const char *trial_name(const Judgement *j, const Observed *trial);
bool stock_works(const Judgement *j);
Conditions assess_conditions(Arena *a, const Record *record, const Observed *trial);

void derive_figures(Judgement *j);
void check_complete(Judgement *j);
void check_rounds(Judgement *j);
void check_pins(Judgement *j);
void check_same_work(Judgement *j);
void check_gpu(Judgement *j);
void check_capabilities(Judgement *j);
void check_shim(Judgement *j);
void check_correct(Judgement *j);
void check_conditions(Judgement *j);
