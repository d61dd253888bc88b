// Finds the scorer processes that ran in one mode, and asks for those that are missing. To ask, a function
// adds a pending step to the judgement, which the collector then runs. Returned values belong to the
// judgement.
#pragma once

#include "judge/judgement.h"
#include "judge/output_check.h"

// The state for judging one mode. Findings are reported to `c`.
typedef struct {
    Judgement *j;
    CheckResult *c;
    const ScoreMode *mode;
    bool guest_matches_host; // if so, wrong output in another arm is not the shim's fault
} Scoring;

// An arm's first run that gave logits, and its last, which is the same one unless it was run again.
typedef struct {
    const ParsedProcess *first, *last;
    int not_finite; // how many of all the arm's tries gave logits that are not finite
} Tries;

// Asks for a scorer of that kind, arm and mode, by adding a pending step. It does nothing if `wanted` of them
// have succeeded, if two have failed, or if a step for logits is pending already.
void scores_ask_for(Judgement *j, ProcessKind kind, Role role, const ScoreMode *mode, int wanted);
Tries scores_tries(const Scoring *s, ProcessKind kind, Role role);
// Sets *tries to the arm's runs that saved logits in this mode, and adds a pending step if another run is
// needed. Returns true if there is at least one such run and all gave finite logits. Otherwise reports the
// problem to s->c and returns false.
bool scores_take(const Scoring *s, ProcessKind kind, Role role, Tries *tries);
// Returns the process that saved the CPU's logits, or NULL if there is no sound one. Adds a pending step if
// it has yet to run.
const ParsedProcess *scores_of_cpu(const Scoring *s, ProcessKind kind);
// Returns the distance between two processes' logits, and adds a pending step if it has yet to be measured.
// The figures are NAN until then, or if either process is NULL or has logits that are not finite.
Distance scores_distance(const Scoring *s, const ParsedProcess *base, const ParsedProcess *other);
bool scores_are_same(const ParsedProcess *one, const ParsedProcess *other);
// Reports a doubt unless `score`, or another try that gave identical logits, is shown to have run as planned
// (see judge/process_facts.h).
void scores_check_facts(const Scoring *s, const ParsedProcess *score);
// A wrong output is the shim's fault only if it is the unlocked arm's.
Blame scores_blame(Role role);
// Reports a difference as a failure, or only as a doubt if one of the mode's scorers did not run as planned.
void scores_fail(const Scoring *s, CheckResult *c, Finding finding);

extern const OutputCheck output_logits;

// Starts a judgement with only the processes that bear on those modes. A grid has hundreds of processes, so
// judging them all before each step would be slow. With `tests_host`, the host is compared with its CPU too.
Judgement scores_observe(Arena *a, const Record *record, const ScoreMode *modes, size_t count,
                         bool tests_host);
typedef void ModeJudge(Judgement *j, const ScoreMode *mode);
// The first step that `judge_mode` asks for. Its `check` is NULL once the mode is settled.
Step scores_next_step(const Record *record, const ScoreMode *mode, ModeJudge *judge_mode, bool tests_host);
