#include "judge/correct_grid.h"

#include "judge/kernel_cell.h"

enum { MOST_NAMED = 6 };

// By the kernel's status, then by the check's, and then by the class of the doubt.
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

// Reports the kernels with that status as one finding, with the status of the worst.
static void report_kernels(const Judgement *j, CheckResult *c, KernelStatus status, Reason reason) {
    Strings names = {0};
    const CellResult *worst = NULL;
    EACH (kernel, j->kernels) {
        if (kernel->worst.status != status || kernel->worst.reason->status == UNJUDGED)
            continue;
        PUSH(j->arena, names, kernel->name);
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
                           .cause = worst->reason});
}

typedef LIST(SettledCell) SettledCells;

// A probe that differs says nothing of its own kernel if another that it needs differs too.
static CellResult without_borrowed_fault(const Judgement *j, SettledCells all, CellResult result) {
    EACH (other, all)
        if (result.status == KERNEL_DIFFERS && other->result.status == KERNEL_DIFFERS &&
            has_string(result.cell->rests_on, other->result.cell->kernel)) {
            result.status = KERNEL_NOT_RUN;
            result.reason = FINDING(j->arena, KERNEL_RESTS_ON_BAD, .texts = {other->result.cell->kernel});
        }
    return result;
}

// A mixed model's failure is still a failure if no probe accounts for it.
static void check_mixed(const Judgement *j, CheckResult *c, SettledCells all) {
    Strings explained = {0};
    EACH (s, all)
        if (s->broken && s->result.reason && s->result.reason->status != UNJUDGED)
            PUSH(j->arena, explained, s->broken->id);
    EACH (s, all)
        if (s->broken && !has_string(explained, s->broken->id))
            DOUBTS(c, ONLY_MIXED_FAILS, .texts = {s->broken->id});
}

void grid_check_types(Judgement *j, CheckResult *c) {
    bool is_needed = false, was_probed = false;
    for (BatchShape shape = 0; shape < BATCH_SHAPE_COUNT; shape++)
        is_needed |= j->shapes_to_probe[shape];
    EACH (cell, j->record->grid) {
        if (!j->shapes_to_probe[batch_shape(LAST(cell->modes).rows)])
            continue;
        CellResult result = kernel_cell_settle(j, cell).result;
        was_probed = true;
        if (result.reason && result.reason->status != UNJUDGED)
            check_report(c, result.reason->status,
                         (Finding){.reason = TYPE_IN_DOUBT,
                                   .blame = result.reason->blame,
                                   .texts = {cell->kernel, cell->shape},
                                   .cause = result.reason});
        else if (result.reason)
            DOUBTS(c, TYPE_NOT_PROBED, .texts = {cell->kernel});
    }
    if (is_needed && j->record->unprobed)
        DOUBTS(c, TYPE_NOT_PROBED, .texts = {j->record->unprobed});
    else if (is_needed && !was_probed)
        DOUBTS(c, NO_PROBES);
}

void grid_check(Judgement *j, CheckResult *c) {
    SettledCells all = {0};
    EACH (cell, j->record->grid)
        PUSH(j->arena, all, kernel_cell_settle(j, cell));
    EACH (s, all)
        add_result(j, without_borrowed_fault(j, all, s->result));
    report_kernels(j, c, KERNEL_DIFFERS, KERNELS_DIFFER);
    check_mixed(j, c, all);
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
