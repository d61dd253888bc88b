// Reads what linux.sh prints.
#include "machine/os.h"
#include "machine/readings.h"

#include <math.h>
#include <string.h>

static double kibibytes(const char *text, const char *label) {
    return 1024 * leading_number(after_label(text, label));
}

static void describe(Arena *a, const char *text, Machine *machine) {
    const char *name = rest_of_line(a, after_label(text, "PRETTY_NAME="));
    machine->os_version = name ? replace_all(a, name, "\"", "") : NULL;
    machine->os_build = rest_of_line(a, section(a, text, "kernel"));
    machine->hardware = rest_of_line(a, section(a, text, "architecture"));
    machine->chip = rest_of_line(a, text_after(after_label(text, "model name"), ":"));
    machine->cores = leading_number(section(a, text, "cores"));
    machine->memory_bytes = kibibytes(text, "MemTotal:");
    // Only x86 has the "hypervisor" CPU flag, so its absence on other processors says nothing.
    bool flagged = leading_number(section(a, text, "flags")) > 0;
    if (flagged || equal(machine->hardware, "x86_64"))
        machine->is_vm = flagged;
}

static double busy_seconds(const char *ticks) {
    enum { IDLE = 3, WAITING = 4, COUNTED_COLUMNS = 7, TICKS_A_SECOND = 100 };
    double busy = ticks ? 0 : NAN;
    for (int column = 0; ticks && column < COUNTED_COLUMNS; column++) {
        busy += column == IDLE || column == WAITING ? 0 : leading_number(ticks);
        ticks += strspn(ticks, "0123456789");
        ticks += strspn(ticks, " ");
    }
    return busy / (double)TICKS_A_SECOND;
}

static void read_reading(const char *text, Reading *reading) {
    double page = leading_number(text_after(text, "-- pagesize\n"));
    reading->free_bytes = kibibytes(text, "MemAvailable:");
    reading->free_percent = 100 * reading->free_bytes / kibibytes(text, "MemTotal:");
    reading->swap_used_bytes = kibibytes(text, "SwapTotal:") - kibibytes(text, "SwapFree:");
    reading->compressor_bytes = kibibytes(text, "Zswap:");
    reading->swapped_in_bytes = page * leading_number(after_label(text, "pswpin"));
    reading->swapped_out_bytes = page * leading_number(after_label(text, "pswpout"));
    // The share of the last ten seconds in which some task waited for memory.
    double stalled = leading_number(after_label(text, "some avg10="));
    reading->pressure = stalled > 50 ? 4 : stalled > 10 ? 2 : stalled >= 0 ? PRESSURE_NORMAL : NAN;
    reading->busy_seconds = busy_seconds(after_label(text, "cpu "));
    reading->gpu_percent = leading_number(after_label(text, "gpu:"));
    for (const char *state = text; (state = text_after(state, "\ncooling:"));)
        reading->throttled = reading->throttled > 0 || leading_number(state) > 0;
    if (contains(text, "\nbattery:"))
        reading->on_battery = contains(text, "\nbattery: Discharging");
    if (contains(text, "\nprofile:"))
        reading->low_power = contains(text, "\nprofile: low-power");
}

const Os os_linux = {
    .name = "Linux",
    .uname = "Linux",
    .script = "harness/machine/linux.sh",
    .library_suffix = "so",
    .injection_variable = "LD_PRELOAD",
    .describe = describe,
    .read = read_reading,
};
