// The outside samples in ../shared read as their indexes say. Run from the project's root.
#include "unit.h"

#include "engine/engine.h"
#include "engine/logs.h"
#include "machine/machine.h"
#include "machine/os.h"

static const char *sample(const char *folder, const char *name) {
    const char *text = "";
    Error err;
    if (!read_text(arena, format(arena, "../shared/samples/%s/%s", folder, name), MIB, &text, &err))
        fail_msg("%s", err.message);
    return text;
}

static const char *as_section(const char *title, const char *name) {
    return format(arena, "-- %s\n%s", title, sample("macos", name));
}

static Reading reading(const char *title, const char *name) {
    Usage usage = {0};
    Reading result = reading_unknown("host");
    os_macos.read(os_macos.condense(arena, as_section(title, name), 0, &usage), &result);
    arena_free(&usage.arena);
    return result;
}

static Machine machine(const char *title, const char *name) {
    Machine result = machine_unknown("host");
    os_macos.describe(arena, as_section(title, name), &result);
    return result;
}

TEST(memory) {
    Reading before = reading("vm_stat", "vm_stat-m5-before.txt"),
            later = reading("vm_stat", "vm_stat-m5-after.txt");
    assert_is(before.free_bytes, 2748301312);
    assert_is(before.compressor_bytes, 4000530432);
    assert_is(later.swapped_out_bytes - before.swapped_out_bytes, 0);
    assert_is(later.swapped_in_bytes - before.swapped_in_bytes, 424 * 16384);
    assert_is(reading("vm_stat", "vm_stat-4k.txt").free_bytes, 25097129984);
    assert_is(reading("vm_stat", "vm_stat-4k.txt").swapped_out_bytes, 0);
    assert_is(reading("vm_stat", "vm_stat-16k-guest.txt").free_bytes, 9994240000);
    assert_unknown(reading("vm_stat", "vm_stat-truncated.txt").swapped_out_bytes);
    assert_is(reading("sysctl", "swapusage-comma.txt").swap_used_bytes, 397672448);
    assert_is(reading("sysctl", "swapusage-dot.txt").swap_used_bytes, 2621440);
    assert_is(reading("sysctl", "swapusage-zero-n.txt").swap_used_bytes, 0);
    assert_near(reading("sysctl", "swapusage-unencrypted.txt").swap_used_bytes, 11020.19 * 1048576, 1);
    assert_is(reading("memory_pressure", "memory_pressure-Q.txt").free_percent, 98);
    assert_is(reading("sysctl", "memorystatus-normal.txt").pressure, 1);
    assert_is(reading("sysctl", "memorystatus-critical.txt").pressure, 4);
    assert_is(reading("sysctl", "memorystatus-critical.txt").free_percent, 9);
}

TEST(load) {
    assert_is(reading("ioreg", "ioreg-m4.txt").gpu_percent, 30);
    assert_is(reading("ioreg", "ioreg-m4.txt").gpu_memory_bytes, 356089856);
    assert_is(reading("ioreg", "ioreg-m4pro.txt").gpu_percent, 27);
    assert_unknown(reading("ioreg", "ioreg-no-counter.txt").gpu_percent);
}

// Format 1 kept what `pmset -g therm` printed.
static double throttled(const char *name) {
    Reading result = reading_unknown("host");
    os_macos.read(as_section("therm", name), &result);
    return result.throttled;
}

TEST(power) {
    assert_is(throttled("pmset-therm-quiet.txt"), 0);
    assert_is(throttled("pmset-therm-warning.txt"), 1);
    assert_unknown(throttled("pmset-therm-error.txt"));
    assert_is(reading("batt", "pmset-batt-desktop.txt").on_battery, 0);
    assert_is(reading("batt", "pmset-batt-battery.txt").on_battery, 1);
    assert_is(reading("batt", "pmset-batt-held.txt").on_battery, 0);
    assert_is(reading("power", "pmset-g-lowpowermode-on.txt").low_power, 1);
    assert_is(reading("power", "pmset-g-powermode-low.txt").low_power, 1);
    assert_is(reading("power", "pmset-g-powermode-high.txt").low_power, 0);
}

TEST(descriptions) {
    assert_string_equal(machine("sw_vers", "sw_vers-guest.txt").os_build, "25F84");
    assert_string_equal(machine("sw_vers", "sw_vers-extra.txt").os_version, "13.4.1");
    Machine guest = machine("sysctl", "sysctl-guest.txt");
    assert_string_equal(bare_chip(arena, guest.chip), "Apple M1 Ultra");
    assert_is(guest.is_vm, 1);
    assert_unknown(machine("sysctl", "sysctl-unknown-oid.stderr").is_vm);
    assert_string_equal(machine("sysctl", "sysctl-m5pro.txt").core_tiers, "5 Super + 10 Performance");
    assert_is(machine("sysctl", "sysctl-m5pro.txt").cores, 15);
    assert_is(machine("sysctl", "sysctl-m5pro.txt").memory_bytes, 24 * 0x1p30);
    assert_string_equal(machine("sysctl", "sysctl-three-tiers.txt").core_tiers,
                        "2 Super + 4 Performance + 6 Efficiency");
    assert_is(machine("ioreg", "ioreg-m4.txt").gpu_cores, 10);
    assert_is(machine("ioreg", "ioreg-m4pro.txt").gpu_cores, 20);
    assert_unknown(machine("ioreg", "ioreg-no-counter.txt").gpu_cores);
    assert_is(machine("system_profiler", "system_profiler-m4.json").gpu_cores, 10);
    Strings states = STRINGS("enabled", "disabled", "custom"), unset = STRINGS("26", "27-key", "27-domain");
    EACH (sip, states)
        assert_string_equal(machine("csrutil", format(arena, "csrutil-%s.txt", *sip)).sip, *sip);
    assert_string_equal(machine("defaults", "defaults-set.txt").preference, "set");
    EACH (wording, unset)
        assert_string_equal(
            machine("defaults", format(arena, "defaults-unset-%s.stderr", *wording)).preference, "unset");
}

TEST(dyld) {
    assert_true(contains(dyld_complaint(sample("macos", "dyld-wrong-arch.stderr")), "arm64e"));
    assert_true(contains(dyld_complaint(sample("llama", "dyld-wrong-arch.stderr")), "arm64e"));
    assert_true(contains(dyld_complaint(sample("macos", "dyld-quarantined.stderr")), "quarantine"));
    assert_true(contains(dyld_complaint(sample("macos", "dyld-missing.stderr")), "did not find"));
}

static Capabilities logged(const char *name) {
    return metal_log_read(arena, sample("llama", name));
}

TEST(metal_logs) {
    assert_string_equal(logged("m4-homebrew-b9430.stderr").device, "Apple M4");
    assert_is(logged("m5-homebrew-b9060.stderr").apple_family, 1010);
    assert_is(logged("m5max-host.stderr").tensor, 1);
    assert_unknown(logged("m5max-tensor-disabled.stderr").apple_family);
    Capabilities old = logged("gha-2024-paravirtual.stderr");
    assert_true(is_paravirtual(old.device));
    assert_is(old.simdgroup_matrix, 0);
    assert_unknown(old.apple_family);
    assert_unknown(old.metal_family);
    assert_is(logged("m3ultra-2025.stderr").bfloat, 1);
    assert_is(logged("m3ultra-2025.stderr").metal_family, 5001);
    assert_true(logged("m2pro-metal-oom-verbose.stderr").gpu_error);
    assert_true(logged("metal-decode-failure.synthetic.stderr").gpu_error);

    Output rows =
        engine_read(arena, &(Plan){.engine = engines[0]},
                    &(RawOutput){.out = sample("llama", "m5-homebrew-b9060.synthetic.json"), .group = -1});
    assert_null(rows.problem);
    assert_int_equal(rows.gpu.use, GPU_METAL);
    assert_string_equal(rows.chip, "Apple M5");
}

RUN_TESTS(cmocka_unit_test(memory), cmocka_unit_test(load), cmocka_unit_test(power),
          cmocka_unit_test(descriptions), cmocka_unit_test(dyld), cmocka_unit_test(metal_logs))
