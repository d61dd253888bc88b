// The three CSV files of a bundle. Their columns are a contract.
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_field(Buffer *b, const char *field) {
    field = printable(b->arena, field);
    // A spreadsheet would run text that starts like a formula.
    char *end;
    if (*field && strchr("=+-@\t", *field) && (strtod(field, &end), *end))
        field = format(b->arena, "'%s", field);
    add(b, strpbrk(field, ",\"\n;") ? format(b->arena, "\"%s\"", replace_all(b->arena, field, "\"", "\"\""))
                                    : field);
}

void add_csv_row(Buffer *b, Strings fields) {
    EACH (field, fields) {
        add_field(b, or_else(*field, ""));
        add(b, field == &LAST(fields) ? "\n" : ",");
    }
}

const char *csv_number(Arena *a, double value) {
    if (isnan(value))
        return NULL;
    return value == floor(value) && fabs(value) < 1e15 ? format(a, "%lld", (long long)value)
                                                       : format(a, "%.10g", value);
}

static const char *rounded(Arena *a, double value, double scale) {
    return csv_number(a, round(value * scale) / scale);
}

const char *results_csv(const Judgement *j) {
    Arena *a = j->arena;
    Buffer b = {.arena = a};
    add(&b, "workload,unit,better,arm,median,low,high,min,max,n,processes,speedup,speedup_low,speedup_high,"
            "of_host,of_host_low,of_host_high\n");
    EACH (workload, j->workloads)
        EACH (f, workload->arms) {
            Estimate gain = f->arm->role == HOST ? no_estimate : f->over_stock,
                     share = f->arm->role == STOCK ? no_estimate : f->over_host;
            add_csv_row(
                &b, STRINGS(workload->name, workload->unit, workload->lower_is_better ? "lower" : "higher",
                            f->arm->name, csv_number(a, f->median.value), rounded(a, f->median.low, 1e6),
                            rounded(a, f->median.high, 1e6), csv_number(a, f->min), csv_number(a, f->max),
                            csv_number(a, (double)f->n), csv_number(a, (double)f->processes.count),
                            rounded(a, gain.value, 1e6), rounded(a, gain.low, 1e6),
                            rounded(a, gain.high, 1e6), rounded(a, share.value, 1e6),
                            rounded(a, share.low, 1e6), rounded(a, share.high, 1e6)));
        }
    return b.data;
}

// The fields that say which trial a row is from.
static const char *trial_fields(Arena *a, const Process *p) {
    return format(a, "%s,%d,%d,%s,", p->arm, p->round, p->attempt, p->discarded ? "false" : "true");
}

const char *samples_csv(const Judgement *j) {
    Arena *a = j->arena;
    Buffer b = {.arena = a};
    add(&b, "arm,round,attempt,kept,workload,sample,value\n");
    EACH (trial, j->trials) {
        const char *fields = trial_fields(a, trial->process);
        EACH (row, trial->output.rows)
            for (size_t i = 0; !trial->failure && i < row->samples.count; i++) {
                add(&b, fields);
                add_field(&b, row->workload);
                addf(&b, ",%zu,%.10g\n", i + 1, row->samples.at[i]);
            }
    }
    return b.data;
}

const char *telemetry_csv(const Judgement *j) {
    Arena *a = j->arena;
    Buffer b = {.arena = a};
    add(&b, "arm,round,attempt,kept,machine,phase,seconds,free_bytes,free_percent,swap_used_bytes,"
            "swapped_in_bytes,swapped_out_bytes,compressor_bytes,pressure,cpu_cores,other_cpu_cores,vms,"
            "gpu_percent,gpu_memory_bytes,throttled,on_battery,low_power\n");
    EACH (trial, j->trials) {
        const char *fields = trial_fields(a, trial->process);
        EACH (r, trial->readings) {
            add(&b, fields);
            add_csv_row(&b,
                        STRINGS(r->machine, r->phase, csv_number(a, r->seconds), csv_number(a, r->free_bytes),
                                rounded(a, r->free_percent, 1), rounded(a, r->swap_used_bytes, 1),
                                csv_number(a, r->swapped_in_bytes), csv_number(a, r->swapped_out_bytes),
                                csv_number(a, r->compressor_bytes), csv_number(a, r->pressure),
                                rounded(a, r->cpu_cores, 100), rounded(a, r->other_cpu_cores, 100),
                                csv_number(a, r->vms), csv_number(a, r->gpu_percent),
                                csv_number(a, r->gpu_memory_bytes), csv_number(a, r->throttled),
                                csv_number(a, r->on_battery), csv_number(a, r->low_power)));
        }
    }
    return b.data;
}
