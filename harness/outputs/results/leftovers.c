#include "outputs/results/leftovers.h"

static const Leftover *leftover_named(const ParsedProcess *run, const char *name) {
    EACH (leftover, run->output.leftovers)
        if (equal(leftover->name, name))
            return leftover;
    return NULL;
}

static void adopt(Arena *a, ParsedProcesses runs, const Leftover *expected) {
    EACH (run, runs) {
        const Leftover *own = leftover_named(run, expected->name);
        if (!run->process->written)
            continue;
        PUSH(a, run->output.results,
             (Result){.name = expected->name, .sha256 = own ? own->sha256 : "absent"});
        run->output.is_empty &= !(own && own->has_data);
    }
}

void leftovers_adopt(Judgement *j, Runs reference) {
    EACH (leftover, reference.at[0]->output.leftovers) {
        bool is_repeated = true;
        EACH (run, reference) {
            const Leftover *again = leftover_named(*run, leftover->name);
            is_repeated &= again && equal(again->sha256, leftover->sha256);
        }
        if (is_repeated) {
            adopt(j->arena, j->trials, leftover);
            adopt(j->arena, j->untimed, leftover);
        }
    }
}
