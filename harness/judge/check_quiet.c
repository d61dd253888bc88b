// `quiet`: did the benchmark have the Mac to itself? As with `memory`, a disturbance makes this check unknown
// rather than failed.
#include "judge/checks.h"

static void note_readings(Judgement *j) {
    const Reading *battery = NULL, *warm = NULL, *stuck = NULL;
    EACH (trial, j->trials)
        EACH (reading, trial->readings) {
            battery = reading->on_battery > 0 ? reading : battery;
            warm = reading->heat == HEAT_MODERATE ? reading : warm;
            if (reading->phase == PHASE_BEFORE &&
                gpu_counter_is_stuck(&j->plan->limits, trial->readings, reading))
                stuck = reading;
        }
    if (battery)
        NOTES(j, ON_BATTERY, .texts = {battery->machine});
    if (warm)
        NOTES(j, MODERATE_HEAT, .texts = {warm->machine});
    if (stuck)
        NOTES(j, GPU_COUNTER_STUCK, .texts = {stuck->machine});
}

static void run(Judgement *j, CheckResult *c) {
    if (j->record->imported) {
        DOUBTS(c, IMPORT_LACKS, .texts = {"readings of load, heat or power"});
        return;
    }
    // A check shows its first doubt, so measured disturbances are reported before missing readings.
    const Machine *host = record_host(j->record);
    if (host && host->priority <= THROTTLED_PRIORITY)
        DOUBTS(c, LAUNCHD_THROTTLED, .blame = BLAME_MACHINE);
    int kept = 0;
    EACH (trial, j->trials) {
        kept += is_kept_trial(trial);
        if (is_kept_trial(trial) && trial->conditions.quiet_trouble)
            DOUBTS(c, IN_TRIAL, .blame = BLAME_MACHINE, .who = trial->who,
                   .cause = trial->conditions.quiet_trouble);
    }
    EACH (trial, j->trials)
        if (is_kept_trial(trial) && trial->conditions.quiet_gap)
            DOUBTS(c, IN_TRIAL, .who = trial->who, .cause = trial->conditions.quiet_gap);
    note_readings(j);
    if (kept)
        PASSES(c, NONE_IN_TRIALS, .texts = {"other load, sleep, freeze, throttling or low-power mode"},
               .numbers = {kept});
}

const Check check_quiet = {.id = "quiet",
                           .remedy = "quit other programs and VMs, and let the Mac cool",
                           .guards_speed = true,
                           .rank = 9,
                           .needs_gpu = true,
                           .run = run};
