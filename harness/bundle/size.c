#include "bundle/size.h"

#include "base/json_write.h"
#include "bundle/manifest.h"

#include <math.h>
#include <string.h>

// These are below a bundle's real limits, to leave room for the derived files and for whatever redaction,
// discarded rounds and resuming add later.
static const size_t max_raw_bytes = 18 * MIB, max_manifest_bytes = 3 * MIB;
enum { MAX_MANIFEST_VALUES = JSON_MAX_VALUES / 10 * 9, MAX_COUNTED_PROCESSES = 2400 };
// Estimates of the size of a process's entry in the manifest, without its argv and environment.
enum { ENTRY_BYTES = 600, ENTRY_VALUES = 30, BYTES_AROUND_WORD = 12 };

static void count_words(RecordSize *size, Strings words) {
    size->manifest_values += words.count;
    EACH (word, words)
        size->manifest_bytes += strlen(*word) + BYTES_AROUND_WORD;
}

static void count_process(RecordSize *size, const Process *process) {
    size->processes++;
    size->raw_bytes += strlen(process->out) + strlen(or_else(process->err, "")) +
                       strlen(or_else(process->readings, "")) + strlen(or_else(process->written, ""));
    size->manifest_bytes += ENTRY_BYTES;
    size->manifest_values += ENTRY_VALUES;
    count_words(size, process->argv);
    count_words(size, process->env);
}

static void count_record(RecordSize *size, const Record *record) {
    size->raw_bytes = record->shim.size;
    EACH (pin, record->pins)
        EACH (file, pin->files)
            count_words(size, STRINGS(file->key, or_else(file->value, "")));
    EACH (process, record->untimed)
        count_process(size, process);
    EACH (process, record->trials)
        count_process(size, process);
}

double record_size_share(const RecordSize *size) {
    return fmax(fmax((double)size->raw_bytes / (double)max_raw_bytes,
                     (double)size->manifest_bytes / (double)max_manifest_bytes),
                fmax((double)size->manifest_values / (double)MAX_MANIFEST_VALUES,
                     (double)size->processes / (double)MAX_COUNTED_PROCESSES));
}

bool record_size_admit(RecordSize *size, const Record *record, const Process *process) {
    if (!size->processes)
        count_record(size, record);
    RecordSize grown = *size;
    count_process(&grown, process);
    if (record_size_share(&grown) > 1 || strlen(or_else(process->readings, "")) > RAW_FILE_MAX_BYTES)
        return false;
    *size = grown;
    return true;
}
