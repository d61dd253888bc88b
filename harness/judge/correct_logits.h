// `correct` by saved logits. The host has the unlocked guest's chip, build and kernels, so it is that
// guest's twin; the CPU only shows that the host itself is sane. docs/certificate.md has the rule.
#pragma once

#include "judge/judgement.h"

// Reports all but a pass, and fills in the judgement's scores, and lowers its match.
void check_logits(Judgement *j, CheckResult *c, const Scorer *scorer);
// Like check_logits, for one mode.
OutputMatch check_logits_of_mode(Judgement *j, CheckResult *c, const ScoreMode *mode);
// Makes such a process the judgement's `owed`, if nothing is owed yet and fewer than `wanted` have gone well.
void owe_scores(Judgement *j, ProcessKind kind, Role role, const ScoreMode *mode, int wanted);
