// `pins`: did every arm run the same bytes, and those that the lock names?
#include "engine/engine.h"
#include "judge/checks.h"
#include "judge/output_check.h"
#include "plan/lock.h"

static void check_pin(const Judgement *j, CheckResult *c, const char *what, const char *machine,
                      bool must_be_locked) {
    const Pin *pin = record_pin(j->record, what, machine), *first = record_any_pin(j->record, what);
    if (!pin || !pin->start) {
        DOUBTS(c, NOT_HASHED, .texts = {what, machine});
        return;
    }
    if (!equal(pin->start, files_digest(j->arena, pin->files)))
        FAILS(c, DIGEST_NOT_OF_FILES, .texts = {what, machine});
    if (must_be_locked && pin->locked && !equal(pin->start, pin->locked))
        FAILS(c, NOT_THE_LOCKED_FILE, .texts = {what, machine, pin->start, pin->locked});
    if (pin->end && !equal(pin->start, pin->end))
        FAILS(c, CHANGED_DURING_RUN,
              .texts = {pin->changed ? format(j->arena, "file %s of the %s", pin->changed, what) : what,
                        machine});
    bool differs = first->start && !equal(pin->start, first->start);
    if (differs && pin->reported && equal(pin->reported, first->reported))
        DOUBTS(c, ONE_VERSION_OTHER_BYTES, .texts = {j->plan->runner, pin->reported});
    else if (differs)
        FAILS(c, DIFFERS_BETWEEN_MACHINES, .texts = {what, first->start, pin->start});
    if (must_be_locked && !pin->locked)
        DOUBTS(c, LOCK_HAS_NO_HASH, .texts = {what});
    int parts = pin->files.count ? split_gguf_parts(pin->files.at[0].key) : 1;
    if (must_be_locked && pin->files.count == 1 && parts > 1)
        DOUBTS(c, PARTS_NOT_PINNED, .texts = {what}, .numbers = {parts});
    if (!pin->end)
        DOUBTS(c, NOT_HASHED_AT_END, .texts = {what, machine});
}

static void check_shim_files(const Judgement *j, CheckResult *c, const char *machine) {
    check_pin(j, c, "shim", machine, false);
    check_pin(j, c, "probe", machine, false);
    const Pin *shim = record_pin(j->record, "shim", machine);
    if (!j->shim_sha256)
        DOUBTS(c, NO_LIBRARY);
    else if (shim && shim->start && !equal(shim->start, j->shim_sha256))
        FAILS(c, ANOTHER_SHIM_ENCLOSED);
}

static void run(Judgement *j, CheckResult *c) {
    const Plan *plan = j->plan;
    if (j->record->imported) {
        DOUBTS(c, IMPORT_LACKS, .texts = {"hashes"});
        return;
    }
    if (j->borrowed_name)
        DOUBTS(c, BORROWED_NAME, .texts = {j->borrowed_name});
    Pairs models = plan_models(j->arena, plan);
    EACH (arm, plan->arms) {
        if (arm->role == EXTRA)
            continue;
        EACH (model, models)
            check_pin(j, c, model->key, arm->machine, true);
        check_pin(j, c, "build", arm->machine, false);
        for (const OutputCheck *const *check = output_checks; *check; check++)
            if ((*check)->extra_pin && (*check)->extra_pin(j->record, arm))
                check_pin(j, c, (*check)->extra_pin(j->record, arm), arm->machine, false);
        if (arm->role == UNLOCKED)
            check_shim_files(j, c, arm->machine);
    }
    const Pin *build = record_any_pin(j->record, "build");
    if (plan->engine->check_pins)
        plan->engine->check_pins(j, c);
    if (build)
        PASSES(c, plan->model ? MODEL_AND_BUILD_PINNED : BUILD_PINNED,
               .texts = {j->build_pinned ? or_else(build->name, "pinned") : "unpinned"});
}

const Check check_pins = {
    .id = "pins",
    .remedy = "give guest and host the same model and build, and leave the files alone during the run",
    .rank = 5,
    .guards_experiment = true,
    .run = run};
