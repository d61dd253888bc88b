// Other programs rely on the columns of these files. Add new ones at the end, and never rename one.
#include "report/csv.h"

#include "base/csv.h"
#include "report/wording.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

static const char *rounded(Arena *a, double value, double scale) {
    return csv_number(a, round(value * scale) / scale);
}

RunsCsv runs_csv_begin(Arena *a, const char *columns) {
    RunsCsv csv = {.text.arena = a};
    Strings own = split(a, columns, ','),
            all = STRINGS("bundle", "model", "chip", "host_os", "guest_os", "build", "created");
    EACH (column, all)
        if (!has_string(own, *column))
            PUSH(a, csv.origin, *column);
    buffer_addf(&csv.text, "%s,%s\n", columns, join(a, csv.origin, ","));
    return csv;
}

void runs_csv_add(RunsCsv *csv, Strings fields, Pairs origin) {
    Strings row = {0};
    push_all(csv->text.arena, &row, fields);
    EACH (column, csv->origin)
        PUSH(csv->text.arena, row, pair_value(origin, *column));
    add_csv_row(&csv->text, row);
}

const char *results_csv(const Judgement *j, const char *name) {
    Arena *a = j->arena;
    Pairs origin = origin_of(a, j, or_else(name, dated_name(a, j->record)));
    RunsCsv csv = runs_csv_begin(
        a, "workload,unit,better,arm,median,low,high,min,max,n,processes,speedup,speedup_low,speedup_high,"
           "of_host,of_host_low,of_host_high");
    EACH (workload, j->workloads)
        EACH (f, workload->arms) {
            Estimate gain = f->arm->role == HOST ? no_estimate : f->over_stock,
                     share = f->arm->role == STOCK ? no_estimate : f->over_host;
            runs_csv_add(
                &csv,
                STRINGS(workload->name, workload->unit, workload->lower_is_better ? "lower" : "higher",
                        f->arm->name, csv_number(a, f->median.value), rounded(a, f->median.low, 1e6),
                        rounded(a, f->median.high, 1e6), csv_number(a, f->min), csv_number(a, f->max),
                        csv_number(a, (double)f->n), csv_number(a, (double)f->processes.count),
                        rounded(a, gain.value, 1e6), rounded(a, gain.low, 1e6), rounded(a, gain.high, 1e6),
                        rounded(a, share.value, 1e6), rounded(a, share.low, 1e6),
                        rounded(a, share.high, 1e6)),
                origin);
        }
    return csv.text.data;
}

const char *kernels_csv(const Judgement *j, const char *name) {
    Arena *a = j->arena;
    Pairs origin = origin_of(a, j, name);
    RunsCsv csv = runs_csv_begin(a, "kernel,shape,status,kld,error");
    EACH (kernel, j->kernels)
        EACH (result, kernel->cells)
            runs_csv_add(&csv,
                         STRINGS(kernel->name, result->cell->shape, kernel_status_names[result->status],
                                 csv_number(a, result->distance.kld), csv_number(a, result->distance.error)),
                         origin);
    return csv.text.data;
}

// The fields that say which trial a row is from.
static const char *trial_fields(Arena *a, const Process *p) {
    return format(a, "%s,%d,%d,%s,", p->arm, p->round, p->attempt, p->discarded ? "false" : "true");
}

bool samples_csv_has(Arena *a, const char *csv, const ParsedProcess *trial) {
    if (!trial->output.rows.count)
        return false;
    Buffer start = {.arena = a};
    buffer_addf(&start, "\n%s", trial_fields(a, trial->process));
    add_csv_row(&start, STRINGS(trial->output.rows.at[0].workload, "1"));
    return contains(csv, format(a, "%s,", without_suffix(a, start.data, "\n")));
}

const char *samples_csv(const Judgement *j) {
    Arena *a = j->arena;
    Buffer b = {.arena = a};
    buffer_add(&b, "arm,round,attempt,kept,workload,sample,value\n");
    EACH (trial, j->trials) {
        const char *fields = trial_fields(a, trial->process);
        EACH (row, trial->output.rows)
            for (size_t i = 0; !trial->failure && i < row->samples.count; i++) {
                buffer_add(&b, fields);
                add_csv_row(
                    &b, STRINGS(row->workload, format(a, "%zu", i + 1), csv_number(a, row->samples.at[i])));
            }
    }
    return b.data;
}

// The columns of telemetry.csv, each a field of Reading. A `scale` of 100 rounds to hundredths, 1 to whole
// numbers, and 0 not at all.
#define COLUMN(field, scale)                                                                                 \
    { #field, offsetof(Reading, field), scale }
static const struct {
    const char *name;
    size_t offset;
    double scale;
} telemetry_columns[] = {
    COLUMN(seconds, 0),
    COLUMN(free_bytes, 0),
    COLUMN(free_percent, 1),
    COLUMN(swap_used_bytes, 1),
    COLUMN(swapped_in_bytes, 0),
    COLUMN(swapped_out_bytes, 0),
    COLUMN(compressor_bytes, 0),
    COLUMN(pressure, 0),
    COLUMN(cpu_cores, 100),
    COLUMN(other_cpu_cores, 100),
    COLUMN(vms, 0),
    COLUMN(gpu_percent, 0),
    COLUMN(gpu_memory_bytes, 0),
    COLUMN(throttled, 0),
    COLUMN(on_battery, 0),
    COLUMN(low_power, 0),
    COLUMN(heat, 0),
};

static Strings telemetry_row(Arena *a, const Reading *reading) {
    Strings row = {0};
    push_all(a, &row, STRINGS(reading->machine, phase_names[reading->phase]));
    for (size_t i = 0; i < COUNT(telemetry_columns); i++) {
        double value, scale = telemetry_columns[i].scale;
        memcpy(&value, (const char *)reading + telemetry_columns[i].offset, sizeof value);
        PUSH(a, row, scale > 0 ? rounded(a, value, scale) : csv_number(a, value));
    }
    return row;
}

const char *telemetry_csv(const Judgement *j) {
    Buffer b = {.arena = j->arena};
    buffer_add(&b, "arm,round,attempt,kept,machine,phase");
    for (size_t i = 0; i < COUNT(telemetry_columns); i++)
        buffer_addf(&b, ",%s", telemetry_columns[i].name);
    buffer_add(&b, "\n");
    EACH (trial, j->trials) {
        Arena scratch = {0};
        const char *fields = trial_fields(&scratch, trial->process);
        EACH (reading, trial->readings) {
            buffer_add(&b, fields);
            add_csv_row(&b, telemetry_row(&scratch, reading));
        }
        arena_free(&scratch);
    }
    return b.data;
}
