#include "engine/engine.h"

#include "base/phrase.h"

const char *with_files(Arena *a, const char *word, Pairs files) {
    EACH (file, files)
        if (!equal(file->key, "model")) // a chat template may contain a literal "{model}"
            word = replace_all(a, word, format(a, "{%s}", file->key), file->value);
    return word;
}

const Scorer *scorer_of(const Plan *plan) {
    const Engine *engine = plan->engine;
    return engine->scorer && engine->build_spec(plan).scorer ? engine->scorer : NULL;
}

const char *unscored_variable(const Plan *plan) {
    const Scorer *scorer = scorer_of(plan);
    EACH (variable, plan->core[STOCK].env)
        if (scorer && starts_with(variable->key, scorer->flag_variables))
            return variable->key;
    return NULL;
}

static void check_row(Arena *a, const Row *row, int wanted, Output *output) {
    size_t count = row->samples.count;
    if (!count || count > MAX_SAMPLES || (wanted && count != (size_t)wanted))
        output_problem(a, output, "%s has %zu sample%s, not %s", row->workload, count, plural(count),
                       wanted ? format(a, "%d", wanted) : format(a, "1 to %d", MAX_SAMPLES));
    EACH (sample, row->samples)
        if (!(*sample > 1e-12 && *sample < 1e15))
            output_problem(a, output, "%s has a sample that is not a positive number", row->workload);
}

Output engine_read(Arena *a, const Plan *plan, const RawOutput *printed) {
    Output output = {0};
    plan->engine->read(a, plan, printed, &output);
    size_t expected = 0;
    EACH (workload, plan->workloads) {
        if (workload->group != printed->group)
            continue;
        size_t found = 0;
        EACH (row, output.rows)
            found += equal(row->workload, workload->name);
        if (found != 1)
            output_problem(a, &output, found ? "there are several rows for %s" : "there is no row for %s",
                           workload->name);
        expected++;
    }
    if (!output.rows.count)
        output_problem(a, &output, "there are no rows");
    if (printed->group >= 0 && output.rows.count != expected)
        output_problem(a, &output, "there is a row that was not asked for");
    EACH (row, output.rows)
        check_row(a, row, printed->samples, &output);
    return output;
}
