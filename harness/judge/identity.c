#include "judge/identity.h"

#include "base/sha256.h"

#include <string.h>

// The names of the built-in models, and the file that each must refer to. They are repeated here from
// models.lock, since a user's lock can replace those entries. A test checks that the two lists agree.
static const struct {
    const char *name, *title;
    const char *identity; // its hash; or where none is published, its repository and revision
} reserved_models[] = {
    {"tinyllama", "TinyLlama 1.1B Q4_K_M",
     "9fecc3b3cd76bba89d504f29b616eedf7da85b96540e490ca5824d3f7d2776a0"},
    {"gemma", "Gemma 4 12B QAT Q4_0", "93567e57a8fe10b23569b9d9ec38cd005deedf71e29477c421a4b83f418a538b"},
    {"muse", "Muse Glimmer 30B Q4_K_M", "7e9b74b7c8875e9e265695df9613bf6290f2392e479ce740495a129019c488d8"},
    {"mlx", "Llama 3.2 3B Instruct 4-bit on MLX-LM",
     "mlx-community/Llama-3.2-3B-Instruct-4bit@7f0dc925e0d0afb0322d96f9255cfddf2ba5636e"},
};
// The names of the built-in builds, each with the hash of its executable.
static const Pair reserved_builds[] = {
    {"b10167", "28faa552714d0d8150b1daa4e991181d62084c88e25afe9d49d08351794f0da7"},
    {"b10359", "8a0ea51a40658436b4ec34a3f3ada1085f5feaa1d049e87ee7205f725a689f69"},
};

const char *borrowed_model_name(Arena *a, const Plan *plan, const char *sha256, const char *version) {
    for (size_t i = 0; i < COUNT(reserved_models); i++) {
        const char *identity = reserved_models[i].identity;
        bool named = equal(slug(a, or_else(plan->model, plan->name)), reserved_models[i].name) ||
                     starts_with(slug(a, plan->title), slug(a, reserved_models[i].title));
        if (named && !equal(sha256, identity) && !(contains(identity, "@") && equal(version, identity)))
            return reserved_models[i].name;
    }
    return NULL;
}

static bool borrows_build_name(const Pin *build) {
    for (size_t i = 0; i < COUNT(reserved_builds); i++)
        if (equal(build->name, reserved_builds[i].key) && build->locked &&
            !equal(build->locked, reserved_builds[i].value))
            return true;
    return false;
}

static bool is_pinned(const Judgement *j, const Pin *build) {
    if (borrows_build_name(build))
        return false;
    bool executable = false;
    EACH (file, build->files)
        executable |= equal(file->value, build->locked);
    bool version = j->build && build->version ? same_build(j->build, build->version) : build->locked != NULL;
    return version && (executable || !build->locked);
}

bool same_build(const char *one, const char *other) {
    if (!one || !other || !made_of(one, "") || strlen(one) < 7 || strlen(other) < 7)
        return one && equal(one, other);
    return starts_with(one, other) || starts_with(other, one);
}

static DeviceKind device_kind(const GpuClaim *gpu) {
    if (gpu->use == GPU_NONE)
        return DEVICE_CPU;
    if (is_software_renderer(gpu->device))
        return DEVICE_SOFTWARE;
    return gpu->use == GPU_UNSAID ? DEVICE_UNSAID : DEVICE_GPU;
}

// Records which device and build an extra arm really used, from its trials, since the plan may name an arm
// anything. If the trials differ, the worst device counts: the CPU, then a software renderer.
static void identify_extra_arm(Judgement *j, const Arm *arm) {
    Arena *a = j->arena;
    ExtraArm found = {.arm = arm->name};
    const Pin *build =
        record_pin(j->record, arm->llama ? format(a, "build:%s", arm->name) : "build", arm->machine);
    EACH (trial, j->trials) {
        const Output *output = &trial->output;
        if (trial->arm != arm || trial->failure || device_kind(&output->gpu) < found.kind)
            continue;
        found.kind = device_kind(&output->gpu);
        found.device = found.kind == DEVICE_CPU ? "CPU" : output->gpu.device;
        found.build = output->build_number > 1 && output->build
                          ? format(a, "%s (b%d)", output->build, output->build_number)
                          : output->build;
    }
    if (!found.build && build && build->start)
        found.build = format(a, "%.12s", build->start);
    PUSH(a, j->extra_arms, found);
    if (found.kind == DEVICE_CPU || found.kind == DEVICE_SOFTWARE)
        NOTES(j, found.kind == DEVICE_CPU ? EXTRA_ARM_ON_CPU : EXTRA_ARM_IN_SOFTWARE,
              .texts = {arm->name, found.device});
    NOTES(j, EXTRA_ARMS_UNCHECKED);
}

void identify(Judgement *j) {
    const Record *record = j->record;
    EACH (arm, j->plan->arms)
        if (arm->role == EXTRA)
            identify_extra_arm(j, arm);
    EACH (trial, j->trials) {
        if (trial->failure || trial->arm->role == EXTRA)
            continue;
        j->chip = or_else(j->chip, bare_chip(j->arena, trial->output.chip));
        j->model = or_else(j->model, trial->output.model);
        j->model_label = or_else(j->model_label, trial->output.model_label);
        j->build = or_else(j->build, trial->output.build);
        j->build_number = j->build_number ? j->build_number : trial->output.build_number;
    }
    EACH (machine, record->machines)
        if (machine_role(machine->name) != MACHINE_OTHER)
            j->chip = or_else(j->chip, bare_chip(j->arena, machine->chip));

    const Pin *model = record_any_pin(record, "model"), *build = record_any_pin(record, "build");
    if (model) {
        j->model = or_else(j->model, model->version);
        j->model_sha256 = model->start;
    }
    j->model_label = or_else(j->plan->model, j->model_label);
    j->shim_sha256 = record->shim_name ? sha256(j->arena, record->shim) : NULL;
    j->build_pinned = build && is_pinned(j, build);

    j->title = j->plan->title;
    if (!record->imported)
        j->borrowed_name =
            borrowed_model_name(j->arena, j->plan, j->model_sha256, model ? model->version : NULL);
    if (j->borrowed_name)
        j->title = j->model_label = format(j->arena, "unnamed-%.12s", or_else(j->model_sha256, "work"));
}
