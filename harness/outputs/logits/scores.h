// The scorers that ran in one mode, and those that have yet to run. Everything belongs to the judgement.
#pragma once

#include "judge/judgement.h"
#include "judge/output_check.h"

// One mode under judgement.
typedef struct {
    Judgement *j;
    CheckResult *c;
    const ScoreMode *mode;
    bool guest_matches_host; // which clears the shim of what is odd in the other arms
} Scoring;

// An arm's first run that gave logits, and its last, which is the same one unless it was run again.
typedef struct {
    const ParsedProcess *first, *last;
    int not_finite; // of all of them
} Tries;

// Makes such a process the judgement's `pending` step, if it has none yet and fewer than `wanted` have gone
// well.
void scores_ask_for(Judgement *j, ProcessKind kind, Role role, const ScoreMode *mode, int wanted);
Tries scores_tries(const Scoring *s, ProcessKind kind, Role role);
// Owes the arm's logits. False, with the reason reported, unless it has finite ones.
bool scores_take(const Scoring *s, ProcessKind kind, Role role, Tries *tries);
// Owes the CPU's. NULL if there is no sound one.
const ParsedProcess *scores_of_cpu(const Scoring *s, ProcessKind kind);
// Owes their distance. Its figures are NAN unless both are there and were compared.
Distance scores_distance(const Scoring *s, const ParsedProcess *base, const ParsedProcess *other);
bool scores_are_same(const ParsedProcess *one, const ParsedProcess *other);
// Doubts, unless some try that gave those very logits has proven its facts.
void scores_check_facts(const Scoring *s, const ParsedProcess *score);
// A wrong output is the shim's fault only if it is the unlocked arm's.
Blame scores_blame(Role role);
// Fails for a difference. It only doubts if one of the mode's scorers ran otherwise than planned.
void scores_fail(const Scoring *s, CheckResult *c, Finding finding);

extern const OutputCheck output_logits;

// The start of a judgement, with only the processes that bear on those modes. A grid has hundreds of
// processes, so judging them all before each step would be slow. With `tests_host`, the host is held against
// its CPU too.
Judgement scores_observe(Arena *a, const Record *record, const ScoreMode *modes, size_t count,
                         bool tests_host);
typedef void ModeJudge(Judgement *j, const ScoreMode *mode);
// The first step that `judge_mode` asks for. Its `check` is NULL once the mode is settled.
Step scores_next_step(const Record *record, const ScoreMode *mode, ModeJudge *judge_mode, bool tests_host);
