#include "judge/memory_use.h"

#include "engine/metal_log.h"

#include <math.h>

static void add_readings(MemoryUse *use, const ParsedProcess *seen) {
    double least = NAN, most = NAN;
    EACH (reading, seen->readings)
        if (reading->role == MACHINE_GUEST && reading->phase != PHASE_CALM) {
            use->most_used = fmax(use->most_used, use->guest * (1 - reading->free_percent / 100));
            least = fmin(least, reading->swapped_out_bytes);
            most = fmax(most, reading->swapped_out_bytes);
        }
    if (!isnan(most))
        use->swapped_out = fmax(0, use->swapped_out) + most - least;
}

MemoryUse memory_use(const Judgement *j) {
    static const double gib = 0x1p30;
    const Machine *guest = record_guest(j->record);
    const Pin *model = record_any_pin(j->record, "model");
    MemoryUse use = {.guest = guest ? guest->memory_bytes : NAN, .most_used = NAN, .swapped_out = NAN};
    // A run with no trials has only the tiny models of the kernel tests, whose size tells nobody anything.
    double buffers = 0, files = model && model->size > 0 && plan_has_trials(j->plan) ? 0 : NAN;
    EACH (pin, j->record->pins)
        files += model && equal(pin->machine, model->machine) ? pin->size : 0;
    Runs all = all_processes(j);
    EACH (each, all) {
        const ParsedProcess *seen = *each;
        const Process *process = seen->process;
        if (seen->arm->runs_on != MACHINE_GUEST || !is_kept_trial(seen) || seen->failure)
            continue;
        add_readings(&use, seen);
        bool fills_context =
            process->kind == KIND_CONTEXT && leading_number(process->label) == j->filled_context;
        if (fills_context && logged_buffer_bytes(process->err) > 0) {
            buffers = logged_buffer_bytes(process->err);
            use.context = j->filled_context;
        }
    }
    use.needed = files + buffers;
    use.smallest_vm =
        isnan(use.needed) ? NAN : gib * fmax(LEAST_GUEST_GIB, ceil(use.needed / gib + LEAST_SPARE_GIB));
    return use;
}
