#include "judge/memory_use.h"

#include <math.h>
#include <string.h>

// The buffers of the last context in a log, from lines such as "MTL0 KV buffer size = 176.00 MiB". Earlier
// contexts are llama.cpp's trials of what fits. A model can have several caches, and they add up. The compute
// buffers are logged anew each time that they are reserved, so only the largest counts.
static double logged_buffers(const char *log) {
    double caches = NAN, computing = 0;
    for (const char *later; (later = text_after(log, "constructing llama_context"));)
        log = later;
    for (const char *at = log; at && (at = strstr(at, " buffer size =")); at++) {
        double bytes = (double)MIB * leading_number(text_after(at, "="));
        if (at - log >= 2 && (starts_with(at - 2, "KV") || starts_with(at - 2, "RS")))
            caches = fmax(0, caches) + bytes;
        else if (at - log >= 7 && starts_with(at - 7, "compute"))
            computing = fmax(computing, bytes);
    }
    return caches + computing;
}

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
    double buffers = 0, files = model && model->size > 0 ? 0 : NAN;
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
        if (fills_context && logged_buffers(process->err) > 0) {
            buffers = logged_buffers(process->err);
            use.context = j->filled_context;
        }
    }
    use.needed = files + buffers;
    use.smallest_vm =
        isnan(use.needed) ? NAN : gib * fmax(LEAST_GUEST_GIB, ceil(use.needed / gib + LEAST_SPARE_GIB));
    return use;
}
