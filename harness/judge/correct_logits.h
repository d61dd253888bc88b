// `correct` by saved logits. The host has the unlocked guest's chip, build and kernels, so it is that
// guest's twin; the CPU only shows that the host itself is sane. docs/internals/checks.md has the rule.
#pragma once

#include "judge/judgement.h"
#include "judge/scores.h"

// Reports all but a pass, and fills in the judgement's scores, lowers its match, and marks the shapes to
// probe.
void check_logits(Judgement *j, CheckResult *c, const Scorer *scorer);
// Like check_logits, for one mode.
OutputMatch check_logits_of_mode(Judgement *j, CheckResult *c, const ScoreMode *mode);
// Whether the host is further from the CPU than rounding explains. Its probes of that shape must then clear
// it.
bool mark_if_off_cpu(const Scoring *s, const ParsedProcess *host);
