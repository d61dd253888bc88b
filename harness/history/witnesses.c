#include "history/witnesses.h"

void witnesses_add(Arena *a, Witnesses *witnesses, Comparison *night, Outcome outcome, bool alarm_begins) {
    night->raised_alarm |= alarm_begins;
    // The dip before this night must be kept. Without it, a replay would call this night only a dip.
    if (witnesses->dip && night->outcome == REGRESSED)
        witnesses->dip->raised_alarm = true;
    witnesses->dip = outcome == DIPPED ? night : NULL;
    if (outcome == IMPROVED)
        PUSH(a, witnesses->better, night);
    else
        witnesses->better.count = 0;
}

void witnesses_keep_gain(Witnesses *witnesses) {
    EACH (night, witnesses->better)
        (*night)->raised_baseline = true;
    witnesses->better.count = 0;
}

void witnesses_release(Nights baseline) {
    EACH (night, baseline)
        (*night)->in_baseline = (*night)->is_anchor = (*night)->raised_baseline = (*night)->proved_check =
            false;
}
