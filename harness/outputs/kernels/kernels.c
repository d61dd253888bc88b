#include "outputs/kernels/kernels.h"

#include "engine/engine.h"
#include "outputs/kernels/cell.h"
#include "outputs/kernels/grid.h"
#include "outputs/logits/mode.h"

enum { MOST_NAMED = 6 };

// Whether `one` is the worse result. Results are ranked by the kernel's status, then by the status of their
// finding, and then by its class.
static bool is_graver(const CellResult *one, const CellResult *other) {
    if (one->status != other->status || !one->reason || !other->reason)
        return one->status > other->status;
    if (one->reason->status != other->reason->status)
        return one->reason->status > other->reason->status;
    return finding_class(one->reason) > finding_class(other->reason);
}

static void add_result(Judgement *j, CellResult result) {
    if (!j->kernels.count || !equal(LAST(j->kernels).name, result.cell->kernel))
        PUSH(j->arena, j->kernels, (KernelResult){.name = result.cell->kernel, .worst = result});
    KernelResult *kernel = &LAST(j->kernels);
    PUSH(j->arena, kernel->cells, result);
    if (is_graver(&result, &kernel->worst))
        kernel->worst = result;
}

// Reports all the kernels that have `status` in a single finding. Whether that is a doubt or a failure
// depends on the worst of them.
static void report_kernels(const Judgement *j, CheckResult *c, KernelStatus status, Reason reason) {
    Strings names = {0};
    const CellResult *worst = NULL;
    double cases = 0;
    EACH (kernel, j->kernels) {
        if (kernel->worst.status != status || kernel->worst.reason->status == UNJUDGED)
            continue;
        PUSH(j->arena, names, kernel->name);
        EACH (result, kernel->cells)
            cases += result->status == status;
        worst = !worst || is_graver(&kernel->worst, worst) ? &kernel->worst : worst;
    }
    if (!worst)
        return;
    size_t more = names.count > MOST_NAMED ? names.count - MOST_NAMED : 0;
    names.count -= more;
    const char *named = format(j->arena, more ? "%s and %zu more" : "%s", join(j->arena, names, ", "), more);
    check_report(c, worst->reason->status,
                 (Finding){.reason = reason,
                           .blame = worst->reason->blame,
                           .texts = {named, worst->cell->kernel, worst->cell->shape},
                           .numbers = {cases},
                           .cause = worst->reason});
}

typedef LIST(SettledCell) SettledCells;

// Returns how badly a kernel differs, from 0 to 2. It is 0 if the measured error is between the thresholds
// for passing and failing, 1 if the error fails the test, and 2 if there is no error to measure, as when the
// output is NaN.
static int harm_of(const CellResult *result) {
    return finding_size(result->reason) > 0 ? result->reason->status == FAILED : 2;
}

// A kernel test's model uses other kernels too (`rests_on`). If one of those differs at least as badly, the
// test says nothing about its own kernel, which then counts as not run.
static CellResult without_borrowed_fault(const Judgement *j, SettledCells all, CellResult result) {
    EACH (other, all)
        if (result.status == KERNEL_DIFFERS && other->result.status == KERNEL_DIFFERS &&
            has_string(result.cell->rests_on, other->result.cell->kernel) &&
            harm_of(&result) <= harm_of(&other->result)) {
            result.status = KERNEL_NOT_RUN;
            result.reason = FINDING(j->arena, KERNEL_RESTS_ON_BAD, .texts = {other->result.cell->kernel});
        }
    return result;
}

// If a mixed model fails and no kernel test explains why, each of its kernels counts as differing. A kernel
// that the build can't run explains the failure only if no arm could run the mixed model.
static CellResult with_mixed_failure(const Judgement *j, SettledCells all, const SettledCell *settled) {
    if (!settled->broken || settled->result.reason)
        return settled->result;
    EACH (other, all)
        if (other->broken && equal(other->broken->id, settled->broken->id) && other->result.reason &&
            (other->result.reason->status != UNJUDGED || settled->of_broken.reason->status == UNJUDGED))
            return settled->result;
    CellResult result = settled->result;
    result.status = KERNEL_DIFFERS;
    result.reason = FINDING(j->arena, ONLY_MIXED_FAILS, .status = UNKNOWN, .texts = {settled->broken->id},
                            .cause = settled->of_broken.reason);
    return result;
}

static void check_kernel_test(Judgement *j, CheckResult *c, const GridCell *cell) {
    bool is_of_attention = among(cell->table, ATTENTION_TABLE " " CONTEXT_TABLE);
    CellResult result = kernel_cell_settle(j, cell).result;
    if (result.reason && (result.reason->status != UNJUDGED || is_of_attention))
        check_report(c, result.reason->status == UNJUDGED ? UNKNOWN : result.reason->status,
                     (Finding){.reason = is_of_attention ? ATTENTION_IN_DOUBT : TYPE_IN_DOUBT,
                               .blame = result.reason->blame,
                               .texts = {cell->kernel, cell->shape},
                               .cause = result.reason});
    else if (result.reason)
        DOUBTS(c, TYPE_NOT_PROBED, .texts = {cell->kernel});
}

// For a plan with a model of its own. At each batch shape where the guest's logits differ from the host's, or
// the host's from the CPU's, reports a doubt unless the model's kernel tests pass.
static void grid_check_types(Judgement *j, CheckResult *c) {
    bool is_unlike_host = false, is_off_cpu = false, was_tested = false;
    for (BatchShape shape = 0; shape < BATCH_SHAPE_COUNT; shape++) {
        is_unlike_host |= j->shapes_to_test[shape];
        is_off_cpu |= j->shapes_off_cpu[shape];
    }
    EACH (cell, j->record->grid) {
        BatchShape shape = batch_shape(LAST(cell->modes).rows);
        if (equal(cell->table, CONTEXT_TABLE) || !(j->shapes_to_test[shape] || j->shapes_off_cpu[shape]))
            continue;
        check_kernel_test(j, c, cell);
        was_tested = true;
    }
    if ((is_unlike_host || is_off_cpu) && j->record->untested)
        DOUBTS(c, TYPE_NOT_PROBED, .texts = {j->record->untested});
    else if ((is_unlike_host || is_off_cpu) && !was_tested)
        DOUBTS(c, is_unlike_host ? NO_PROBES : HOST_NOT_PROBED);
}

bool tests_context(const GridCell *cell, int context) {
    return equal(cell->table, CONTEXT_TABLE) && LAST(cell->modes).context == context;
}

void grid_check_context(Judgement *j, CheckResult *c, int context) {
    EACH (cell, j->record->grid)
        if (tests_context(cell, context))
            check_kernel_test(j, c, cell);
}

// For a plan that tests every kernel. Fills in the judgement's kernels and its match.
static void grid_check(Judgement *j, CheckResult *c) {
    SettledCells all = {0};
    EACH (cell, j->record->grid)
        PUSH(j->arena, all, kernel_cell_settle(j, cell));
    EACH (s, all)
        add_result(j, without_borrowed_fault(j, all, with_mixed_failure(j, all, s)));
    report_kernels(j, c, KERNEL_DIFFERS, KERNELS_DIFFER);
    report_kernels(j, c, KERNEL_NOT_RUN, KERNELS_NOT_RUN);
    NOTES(j, KERNELS_LEFT_OUT);

    size_t *counts = j->kernel_counts.with;
    EACH (kernel, j->kernels)
        counts[kernel->worst.status]++;
    j->match = !plan_role(j->plan, HOST)  ? MATCH_CPU
               : counts[KERNEL_CLOSE] > 0 ? MATCH_CLOSE
                                          : MATCH_IDENTICAL;
    if (2 * counts[KERNEL_NOT_RUN] > j->kernels.count)
        DOUBTS(c, MOST_KERNELS_NOT_RUN,
               .numbers = {(double)counts[KERNEL_NOT_RUN], (double)j->kernels.count});
    else if (j->kernels.count)
        PASSES(c, plan_role(j->plan, HOST) ? KERNELS_AGREE : KERNELS_NEAR_CPU,
               .numbers = {(double)counts[KERNEL_IDENTICAL], (double)counts[KERNEL_CLOSE],
                           (double)counts[KERNEL_NOT_RUN]});
}

static const Finding *check(Judgement *j, CheckResult *c, const Finding *passed) {
    if (scorer_of(j->plan)->grid)
        grid_check(j, c);
    else
        grid_check_types(j, c);
    return passed;
}

static bool applies(const Plan *plan) {
    return scorer_of(plan);
}

const ScoreMode *pending_mode(const Record *record, const Step *step, bool *differs) {
    Arena a = {0};
    Judgement j = scores_observe(&a, record, step->cell->modes.at, step->cell->modes.count, step->tests_host);
    SettledCell settled = kernel_cell_settle(&j, step->cell);
    *differs = settled.result.status == KERNEL_DIFFERS;
    arena_free(&a);
    return settled.next;
}

// A model's kernels are tested only at the batch shapes where its logits are in doubt, and only up to the
// first kernel that differs.
static Steps pending(Arena *a, const Record *record, Moment moment) {
    Steps steps = {0};
    if (moment != AFTER_ROUNDS || !plan_role(&record->plan, UNLOCKED))
        return steps;
    bool is_whole = scorer_of(&record->plan)->grid, differs = false;
    bool tests_guest[BATCH_SHAPE_COUNT] = {0}, tests_host[BATCH_SHAPE_COUNT] = {0};
    EACH (mode, record->modes) {
        if (mode->model)
            continue;
        BatchShape shape = batch_shape(mode->rows);
        Judgement j = scores_observe(a, record, mode, 1, false);
        judge_mode_alone(&j, mode);
        tests_guest[shape] |= j.shapes_to_test[shape];
        tests_host[shape] |= j.shapes_off_cpu[shape];
    }
    EACH (cell, record->grid) {
        BatchShape shape = batch_shape(LAST(cell->modes).rows);
        Step step = {.cell = cell, .tests_host = is_whole || tests_host[shape]};
        if ((step.tests_host || tests_guest[shape]) && !equal(cell->table, CONTEXT_TABLE) &&
            (is_whole || (!differs && !steps.count)) && pending_mode(record, &step, &differs))
            PUSH(a, steps, step);
    }
    return steps;
}

// Whether a kernel test failed only because the build lacks the kernel. The grid reports that as not run, and
// the shim is not at fault. This applies only without a host arm; with one, the host must lack the kernel
// too.
static bool is_beyond_the_build(const Judgement *j, const ParsedProcess *seen) {
    return seen->failure && seen->failure->reason == PROCESS_LACKS_KERNEL && !plan_has_trials(j->plan) &&
           !plan_role(j->plan, HOST);
}

extern const struct OutputIo kernels_io;

const OutputCheck output_kernels = {.io = &kernels_io,
                                    .applies = applies,
                                    .check = check,
                                    .pending = pending,
                                    .was_only_a_try = is_beyond_the_build};
