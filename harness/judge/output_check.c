#include "judge/output_check.h"

const OutputCheck *output_check_for(ProcessKind kind) {
    for (const OutputCheck *const *check = output_checks; *check; check++)
        if ((*check)->kinds & 1U << kind)
            return *check;
    return NULL;
}

bool was_only_a_try(const Judgement *j, const ParsedProcess *seen) {
    for (const OutputCheck *const *check = output_checks; *check; check++)
        if ((*check)->was_only_a_try && (*check)->was_only_a_try(j, seen))
            return true;
    return false;
}

Steps steps_of(const Judgement *j, const OutputCheck *check) {
    Steps steps = {0};
    EACH (step, j->pending)
        if (step->check == check)
            PUSH(j->arena, steps, *step);
    return steps;
}
