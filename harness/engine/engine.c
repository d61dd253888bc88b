#include "engine/engine.h"

#include <string.h>

static const Engine *const engines[] = {&engine_llama_bench, &engine_mlx, &engine_command};

const Engine *engine_of(const Plan *plan) {
    for (size_t i = 1; i < COUNT(engines); i++)
        if (equal(engines[i]->name, plan->engine))
            return engines[i];
    return engines[0];
}

const Engine *engine_recognising(const char *json) {
    for (size_t i = 0; i < COUNT(engines); i++)
        if (engines[i]->recognises && engines[i]->recognises(json))
            return engines[i];
    return NULL;
}

void output_problem(Arena *a, Output *output, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (!output->problem)
        output->problem = vformat(a, format, args);
    va_end(args);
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

Output engine_read(Arena *a, const Plan *plan, const Printed *printed) {
    Output output = {0};
    engine_of(plan)->read(a, plan, printed, &output);
    size_t expected = 0;
    EACH (workload, plan->workloads) {
        if (workload->job != printed->job)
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
    if (printed->job >= 0 && output.rows.count != expected)
        output_problem(a, &output, "there is a row that was not asked for");
    EACH (row, output.rows)
        check_row(a, row, printed->samples, &output);
    return output;
}

// Log lines start with '[', '{' and digits too, so what follows the first character decides.
static bool is_json_line(const char *line) {
    line += strspn(line, " \t[],");
    if (*line == '{')
        line += 1 + strspn(line + 1, " \t");
    if (*line == '"')
        return contains(line, "\":") || contains(line, "\" :");
    return line[strspn(line, " \t[]},0123456789.eE+-")] == '\0' && *line != '.' && !starts_with(line, "--");
}

void split_mixed_output(Arena *a, const char *text, const char **json, const char **log) {
    Buffer data = {.arena = a}, other = {.arena = a};
    Strings lines = split(a, text, '\n');
    EACH (line, lines) {
        Buffer *into = is_json_line(*line) ? &data : &other;
        add(into, *line);
        add(into, "\n");
    }
    *json = buffer_text(&data);
    *log = other.data;
}
