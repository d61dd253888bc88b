// Reads what macos.sh prints. A label must match in full, since the tools print other labels with similar
// names on newer chips.
#include "machine/os.h"
#include "machine/readings.h"

#include <math.h>
#include <string.h>

static double labelled(const char *text, const char *label) {
    return leading_number(after_label(text, label));
}

static const char *core_tiers(Arena *a, const char *sysctl) {
    Strings tiers = {0};
    for (int level = 0; level < 8; level++) {
        const char *name = rest_of_line(a, after_label(sysctl, format(a, "hw.perflevel%d.name:", level)));
        if (name)
            PUSH(a, tiers,
                 format(a, "%.0f %s", labelled(sysctl, format(a, "hw.perflevel%d.physicalcpu:", level)),
                        name));
    }
    return tiers.count ? join(a, tiers, " + ") : NULL;
}

static double cores_in_tiers(Arena *a, const char *sysctl) {
    double cores = NAN;
    for (int level = 0; level < 8; level++) {
        double tier = labelled(sysctl, format(a, "hw.perflevel%d.physicalcpu:", level));
        cores = tier > 0 ? fmax(cores, 0) + tier : cores;
    }
    return cores;
}

static const char *sip_state(const char *status) {
    return contains(status, "Custom Configuration") ? "custom"
           : contains(status, "status: enabled")    ? "enabled"
           : contains(status, "status: disabled")   ? "disabled"
                                                    : NULL;
}

static const char *preference_state(Arena *a, const char *reply) {
    const char *value = rest_of_line(a, reply);
    if (among(value, "1 true YES"))
        return "set";
    bool absent = contains(reply, "does not exist") || contains(reply, "Could not find key") ||
                  (contains(reply, "Domain") && contains(reply, "not found"));
    return absent || among(value, "0 false NO") ? "unset" : NULL;
}

static void describe(Arena *a, const char *text, Machine *machine) {
    const char *version = section(a, text, "sw_vers"), *sysctl = section(a, text, "sysctl");
    machine->os_version = rest_of_line(a, after_label(version, "ProductVersion:"));
    machine->os_build = rest_of_line(a, after_label(version, "BuildVersion:"));
    machine->hardware = rest_of_line(a, after_label(sysctl, "hw.model:"));
    machine->chip = rest_of_line(a, after_label(sysctl, "machdep.cpu.brand_string:"));
    machine->cores = labelled(sysctl, "hw.ncpu:");
    machine->memory_bytes = labelled(sysctl, "hw.memsize:");
    machine->is_vm = labelled(sysctl, "kern.hv_vmm_present:");
    if (isnan(machine->cores))
        machine->cores = cores_in_tiers(a, sysctl);
    machine->up_seconds = leading_number(section(a, text, "now")) -
                          labelled(section(a, text, "boot"), "kern.boottime: { sec =");
    machine->core_tiers = core_tiers(a, sysctl);
    machine->sip = sip_state(rest_of_line(a, section(a, text, "csrutil")));
    machine->preference = preference_state(a, section(a, text, "defaults"));
    machine->priority = leading_number(section(a, text, "priority"));
    double console_owner = leading_number(section(a, text, "console"));
    machine->console = console_owner > 0 ? "logged in" : console_owner == 0 ? "login window" : NULL;
    machine->gpu_cores = leading_number(text_after(section(a, text, "ioreg"), "\"gpu-core-count\" = "));
    if (isnan(machine->gpu_cores))
        machine->gpu_cores = leading_number(
            text_after(text_after(section(a, text, "system_profiler"), "\"sppci_cores\""), "\""));
}

static void keep_lines(Buffer *out, const char *text, const char *name, Strings starts) {
    Strings lines = split(out->arena, section(out->arena, text, name), '\n');
    if (lines.count)
        buffer_addf(out, "-- %s\n", name);
    EACH (line, lines)
        EACH (start, starts)
            if (starts_with(*line + strspn(*line, " \t"), *start))
                buffer_addf(out, "%s\n", *line);
}

static const char *condense(Arena *a, const char *text, int own_pid, Usage *usage) {
    Buffer out = {.arena = a};
    keep_lines(&out, text, "vm_stat",
               STRINGS("Mach Virtual", "Pages free:", "Pages wired down:", "Pages occupied by compressor:",
                       "Compressions:", "Swap"));
    keep_lines(&out, text, "sysctl", STRINGS("vm.", "kern.", "total = "));
    keep_lines(&out, text, "memory_pressure", STRINGS("System-wide"));
    usage_update(usage, section(a, text, "ps"), section(a, text, "gpu clients"), own_pid ? own_pid : -1,
                 leading_number(section(a, text, "self")), &out);
    const char *ioreg = section(a, text, "ioreg");
    Strings counters = STRINGS("\"Device Utilization %\"=", "\"Renderer Utilization %\"=",
                               "\"Tiler Utilization %\"=", "\"In use system memory\"=");
    buffer_add(&out, ioreg ? "-- ioreg\n" : "");
    EACH (counter, counters)
        if (!isnan(leading_number(text_after(ioreg, *counter))))
            buffer_addf(&out, "%s%.0f\n", *counter, floor(leading_number(text_after(ioreg, *counter))));
    keep_lines(&out, text, "heat", STRINGS("com.apple.system.thermalpressurelevel"));
    keep_lines(&out, text, "batt", STRINGS("Now drawing"));
    keep_lines(&out, text, "power", STRINGS("Currently in use", "lowpowermode", "powermode"));
    return buffer_text(&out);
}

// Bundles of format 1 recorded `pmset -g therm`. Its warnings count as throttling, but on Apple silicon the
// lack of a warning proves nothing.
static double read_throttled(const char *therm) {
    double warning = leading_number(text_after(therm, "Thermal Warning Level = "));
    double slowdown = leading_number(text_after(therm, "Performance Warning Level = "));
    double limit = leading_number(text_after(text_after(therm, "CPU_Speed_Limit"), "="));
    if (warning > 0 || slowdown > 0 || limit < 100)
        return 1;
    return warning == 0 || contains(therm, "No thermal warning level has been recorded") ? 0 : NAN;
}

// vm_stat ends each count with a dot. A count without one was cut short when the tool died, and is treated as
// unknown.
static double pages(const char *text, const char *label) {
    const char *count = after_label(text, label);
    return count && count[strspn(count, "0123456789")] == '.' ? leading_number(count) : NAN;
}

static void read_reading(const char *text, Reading *reading) {
    double page = leading_number(text_after(text, "(page size of "));
    reading->free_bytes = page * pages(text, "Pages free:");
    reading->compressor_bytes = page * pages(text, "Pages occupied by compressor:");
    reading->compressed_bytes = page * pages(text, "Compressions:");
    reading->swapped_in_bytes = page * pages(text, "Swapins:");
    reading->swapped_out_bytes = page * pages(text, "Swapouts:");
    reading->swap_used_bytes = 1048576 * leading_number(text_after(text, " used = "));
    reading->free_percent = fmax(labelled(text, "kern.memorystatus_level:"),
                                 labelled(text, "System-wide memory free percentage:"));
    reading->pressure = labelled(text, "kern.memorystatus_vm_pressure_level:");
    reading->woke_at = labelled(text, "kern.waketime: { sec =");
    reading->busy_seconds = labelled(text, "all cpu seconds:");
    reading->other_vm_cpu_seconds = labelled(text, "other vm cpu seconds:");
    reading->other_cpu_seconds =
        labelled(text, "other cpu seconds:") + fmax(0, reading->other_vm_cpu_seconds);
    reading->vm_cpu_seconds = labelled(text, "vm cpu seconds:");
    reading->gpu_seconds = labelled(text, "gpu seconds:");
    reading->trial_gpu_seconds = labelled(text, "trial gpu seconds:");
    reading->trial_readings = labelled(text, "trial readings:");
    reading->trial_readings_on_gpu = labelled(text, "trial readings on gpu:");
    // Bundles of format 1 recorded these two percentages instead of the counters above.
    reading->cpu_cores = labelled(text, "all cpu %:") / 100;
    reading->other_cpu_cores = labelled(text, "other cpu %:") / 100;
    reading->vms = labelled(text, "virtual machines:");
    reading->gpu_percent = labelled(text, "\"Device Utilization %\"=");
    reading->gpu_memory_bytes = labelled(text, "\"In use system memory\"=");
    reading->gpu_drawing_percent =
        labelled(text, "\"Renderer Utilization %\"=") + labelled(text, "\"Tiler Utilization %\"=");
    reading->heat = labelled(text, "com.apple.system.thermalpressurelevel");
    reading->throttled = read_throttled(text_after(text, "-- therm\n"));
    if (!isnan(reading->heat))
        reading->throttled = reading->throttled > 0 || reading->heat >= HEAT_HEAVY;
    if (contains(text, "Now drawing from"))
        reading->on_battery = !contains(text, "Now drawing from 'AC Power'");
    if (contains(text, "Currently in use"))
        reading->low_power = labelled(text, "lowpowermode") == 1 || labelled(text, "powermode") == 1;
}

const Os os_macos = {
    .name = "macOS",
    .uname = "Darwin",
    .script = "harness/machine/macos.sh",
    .library_suffix = "dylib",
    .injection_variable = "DYLD_INSERT_LIBRARIES",
    .describe = describe,
    .condense = condense,
    .read = read_reading,
};
