#include "judge/pending.h"

#include "judge/correct_logits.h"
#include "judge/kernel_cell.h"
#include "judge/process_facts.h"

// With only the processes that bear on those modes, since a grid has hundreds.
static Judgement observe_modes(Arena *a, const Record *record, const ScoreMode *modes, size_t count,
                               ProbeNeed need) {
    Judgement j = {.arena = a, .record = record, .plan = &record->plan};
    for (BatchShape shape = 0; shape < BATCH_SHAPE_COUNT; shape++)
        j.shapes_off_cpu[shape] = need == PROBE_THE_HOST_TOO;
    EACH (process, record->untimed) {
        bool is_needed = process->kind == KIND_PROBE;
        for (const ScoreMode *mode = modes; mode < modes + count; mode++)
            is_needed |= equal(process->label, mode->id) || equal(process->label, mode->reference) ||
                         (mode->repeats && equal(process->label, mode->repeats));
        if (is_needed)
            PUSH(a, j.untimed, observe(a, record, process));
    }
    EACH (seen, j.untimed)
        facts_prove(&j, seen);
    return j;
}

const ScoreMode *pending_mode(const Record *record, const GridCell *cell, ProbeNeed need, bool *differs) {
    Arena a = {0};
    Judgement j = observe_modes(&a, record, cell->modes.at, cell->modes.count, need);
    SettledCell settled = kernel_cell_settle(&j, cell);
    *differs = settled.result.status == KERNEL_DIFFERS;
    arena_free(&a);
    return settled.next;
}

ProbeNeed pending_probes(const Record *record, BatchShape shape) {
    Arena a = {0};
    ProbeNeed need = NO_PROBES_DUE;
    EACH (mode, record->modes) {
        if (mode->model || batch_shape(mode->rows) != shape)
            continue;
        Judgement j = observe_modes(&a, record, mode, 1, NO_PROBES_DUE);
        check_logits_of_mode(&j, &(CheckResult){.arena = &a}, mode);
        if (j.shapes_off_cpu[shape])
            need = PROBE_THE_HOST_TOO;
        else if (j.shapes_to_probe[shape] && need == NO_PROBES_DUE)
            need = PROBE_THE_GUEST;
    }
    arena_free(&a);
    return need;
}

Pending pending_for_mode(const Record *record, const ScoreMode *mode, ProbeNeed need) {
    Arena a = {0};
    Judgement j = observe_modes(&a, record, mode, 1, need);
    if (mode->model)
        kernel_cell_judge_mode(&j, mode);
    else
        check_logits_of_mode(&j, &(CheckResult){.arena = &a}, mode);
    arena_free(&a);
    return j.pending;
}
