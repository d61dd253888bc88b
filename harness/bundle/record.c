// manifest.json, both ways. Unknown keys are passed over, so that a later release may add some.
#include "bundle/record.h"

#include "base/clock.h"
#include "plan/lock.h"

#include <math.h>

enum { MAX_PROCESSES = 3000 };

const Machine *record_machine(const Record *record, const char *name) {
    EACH (machine, record->machines)
        if (equal(machine->name, name))
            return machine;
    return NULL;
}

const Pin *record_pin(const Record *record, const char *what, const char *machine) {
    EACH (pin, record->pins)
        if (equal(pin->what, what) && equal(pin->machine, machine))
            return pin;
    return NULL;
}

const Pin *record_any_pin(const Record *record, const char *what) {
    const Pin *pin = record_pin(record, what, "guest");
    return pin ? pin : record_pin(record, what, "host");
}

static void put_process(Json *list, const Process *process) {
    Json *object = put_object(list, NULL);
    put_text(object, "id", process->id);
    put_text(object, "arm", process->arm);
    if (equal(process->kind, "trial")) {
        put_number(object, "round", process->round);
        put_number(object, "attempt", process->attempt);

        put_text(object, "discarded", process->discarded);
    } else {
        put_text(object, "kind", process->kind);
        put_text(object, "label", process->label);
    }
    if (among(process->kind, "trial control"))
        put_number(object, "job", process->job < 0 ? NAN : (double)process->job);
    put_strings(object, "argv", process->argv);
    put_strings(object, "env", process->env);
    put_number(object, "exit", process->exit < 0 ? NAN : (double)process->exit);
    put_text(object, "stopped", process->stopped);
    put_rounded(object, "started", process->started, 3);
    put_rounded(object, "seconds", process->seconds, 6);
    put_rounded(object, "cpu_seconds", process->cpu_seconds, 3);
    put_rounded(object, "slept_seconds", process->slept_seconds, 1);
}

static void put_pin(Json *list, const Pin *pin) {
    Json *object = put_object(list, NULL);
    put_text(object, "what", pin->what);
    put_text(object, "machine", pin->machine);
    put_text(object, "name", pin->name);
    put_text(object, "version", pin->version);
    put_text(object, "locked", pin->locked);
    put_text(object, "start", pin->start);
    put_text(object, "end", pin->end);
    put_pairs(object, "files", pin->files);
}

const char *manifest_text(Arena *a, const Record *record) {
    Json *root = new_object(a);
    put_number(root, "format", BUNDLE_FORMAT);
    put_text(root, "tool", record->tool);
    put_text(root, "created", utc_time(a, record->began));
    put_rounded(root, "began", record->began, 3);
    put_bool(root, "imported", record->imported);
    put_copy(root, "plan", record->plan.source);
    Json *list = put_array(root, "machines");
    EACH (machine, record->machines)
        machine_put(list, machine);
    list = put_array(root, "pins");
    EACH (pin, record->pins)
        put_pin(list, pin);
    put_text(root, "shim", record->shim_name);
    list = put_array(root, "shim_source");
    EACH (entry, record->shim_source.entries)
        put_text(list, NULL, entry->name);
    list = put_array(root, "proofs");
    EACH (proof, record->proofs)
        put_process(list, proof);
    list = put_array(root, "trials");
    EACH (trial, record->trials)
        put_process(list, trial);
    put_strings(root, "redacted", record->redacted);
    return json_print(a, root);
}

static const char *raw_name(Arena *a, const Process *process, const char *stream) {
    return join(a, STRINGS("raw/", process->id, ".", stream), "");
}

void process_files(Arena *a, const Process *process, Contents *contents) {
    contents_add(a, contents, raw_name(a, process, "stdout"), bytes_of(process->out));
    if (process->err)
        contents_add(a, contents, raw_name(a, process, "stderr"), bytes_of(process->err));
    if (process->readings)
        contents_add(a, contents, raw_name(a, process, "readings"), bytes_of(process->readings));
}

void shim_files(Arena *a, const Record *record, Contents *contents) {
    if (record->shim_name)
        contents_add(a, contents, format(a, "shim/%s", record->shim_name), record->shim);
    EACH (entry, record->shim_source.entries)
        contents_add(a, contents, format(a, "shim/source/%s", entry->name), entry->bytes);
}

Contents record_contents(Arena *a, const Record *record) {
    Contents contents = {0};
    contents_add(a, &contents, "manifest.json", bytes_of(manifest_text(a, record)));
    EACH (proof, record->proofs)
        process_files(a, proof, &contents);
    EACH (trial, record->trials)
        process_files(a, trial, &contents);
    shim_files(a, record, &contents);
    contents_sort(&contents);
    return contents;
}

typedef struct {
    JsonReader json;
    const Contents *contents;
    Strings *used;
} Reader;

// With `at`, the file must exist, and its absence is blamed on that part of the manifest.
static const Bytes *use(Reader *r, const char *name, const Json *at) {
    const Bytes *bytes = contents_find(r->contents, name);
    if (bytes)
        PUSH(r->json.arena, *r->used, name);
    else if (at)
        json_fail(&r->json, at, "%.200s is missing", name);
    return bytes;
}

static const char *raw_text(Reader *r, const Process *process, const char *stream, const Json *at) {
    const Bytes *bytes = use(r, raw_name(r->json.arena, process, stream), at);
    if (bytes && bytes->size > 4 * MIB)
        json_fail(&r->json, r->json.root, "raw/%s.%s is over the limit of 4 MiB", process->id, stream);
    return bytes && !r->json.failed ? normalized(r->json.arena, *bytes) : NULL;
}

static Process read_process(Reader *reader, const Record *record, const Json *object, bool trial) {
    JsonReader *r = &reader->json;
    Process process = {
        .id = json_string(r, object, "id", ""),
        .kind = trial ? "trial" : json_choice(r, object, "kind", "probe reference score control", ""),
        .arm = json_string(r, object, "arm", ""),
        .label = json_string(r, object, "label", NULL),
        .round = json_int(r, object, "round", 1, MAX_PROCESSES, 0),
        .attempt = json_int(r, object, "attempt", 1, MAX_PROCESSES, 1),
        .job = record->imported ? -1 : json_int(r, object, "job", 0, record->plan.jobs - 1, 0),
        .argv = json_strings(r, object, "argv"),
        .env = json_strings(r, object, "env"),
        .exit = json_int(r, object, "exit", 0, 512, -1),
        .stopped = json_choice(r, object, "stopped", "timeout output", NULL),
        .started = json_number(r, object, "started", -1e10, 1e10, NAN),
        .seconds = json_number(r, object, "seconds", 0, 1e10, NAN),
        .cpu_seconds = json_number(r, object, "cpu_seconds", 0, 1e10, NAN),
        .slept_seconds = json_number(r, object, "slept_seconds", 0, 1e10, NAN),
        .discarded = json_string(r, object, "discarded", NULL),
    };
    const Arm *arm = plan_arm(&record->plan, process.arm);
    if (!made_of(process.id, "._-") || !arm ||
        (trial && arm->role != EXTRA && !plan_role(&record->plan, arm->role)))
        json_fail(r, object, "a process needs a plain \"id\" and an \"arm\" of the plan");
    EACH (other, record->trials)
        if (equal(other->id, process.id))
            json_fail(r, object, "two processes have the id %s", process.id);
    EACH (other, record->proofs)
        if (equal(other->id, process.id))
            json_fail(r, object, "two processes have the id %s", process.id);
    process.out = raw_text(reader, &process, "stdout", object);
    process.err = raw_text(reader, &process, "stderr", NULL);
    process.readings = raw_text(reader, &process, "readings", NULL);
    return process;
}

static Pin read_pin(JsonReader *r, const Record *record, const Json *object) {
    Pin pin = {json_string(r, object, "what", ""),   json_string(r, object, "machine", ""),
               json_string(r, object, "name", NULL), json_string(r, object, "version", NULL),
               json_sha256(r, object, "locked"),     json_sha256(r, object, "start"),
               json_sha256(r, object, "end"),        json_pairs(r, object, "files")};
    if (record_pin(record, pin.what, pin.machine))
        json_fail(r, object, "the %s of %s is pinned twice", pin.what, pin.machine);
    return pin;
}

static void read_shim(Reader *r, Record *record) {
    Arena *a = r->json.arena;
    const Json *root = r->json.root;
    const char *name = json_string(&r->json, root, "shim", NULL);
    const Bytes *bytes = name ? use(r, format(a, "shim/%s", name), member(root, "shim")) : NULL;
    if (bytes) {
        record->shim_name = name;
        record->shim = *bytes;
    }
    Strings sources = json_strings(&r->json, root, "shim_source");
    EACH (source, sources)
        if ((bytes = use(r, format(a, "shim/source/%s", *source), member(root, "shim_source"))))
            contents_add(a, &record->shim_source, *source, *bytes);
}

bool record_read(Arena *a, const Contents *contents, Record *record, Strings *used, Error *err) {
    Reader reader = {.contents = contents, .used = used};
    JsonReader *r = &reader.json;
    r->arena = a;
    const Bytes *manifest = use(&reader, "manifest.json", NULL);
    *record = (Record){0};
    if (!manifest || manifest->size > 4 * MIB)
        return FAIL(err, STATUS_EVIDENCE, "manifest.json is missing or over the limit of 4 MiB");
    if (!json_open(r, a, "manifest.json", normalized(a, *manifest), err))
        return FAIL(err, STATUS_EVIDENCE, "%s", err->message);
    const Json *root = r->root, *item;
    int version = json_int(r, root, "format", 1, 1000000, 0);
    if (version > BUNDLE_FORMAT)
        return FAIL(err, STATUS_INPUT,
                    "the bundle has format %d, and this release reads up to %d; upgrade metalproof", version,
                    BUNDLE_FORMAT);
    if (!version || !json_object(r, root, "plan"))
        json_fail(r, root, "\"format\" or \"plan\" is missing");
    record->tool = json_string(r, root, "tool", "unknown");
    record->began = json_number(r, root, "began", 0, 1e11, 0);
    record->imported = json_bool(r, root, "imported", false);
    record->redacted = json_strings(r, root, "redacted");
    if (!r->failed)
        plan_read(r, member(root, "plan"), record->imported, &record->plan);

    const Json *machines = json_array(r, root, "machines", 16), *pins = json_array(r, root, "pins", 256);
    const Json *proofs = json_array(r, root, "proofs", MAX_PROCESSES),
               *trials = json_array(r, root, "trials", MAX_PROCESSES);
    cJSON_ArrayForEach (item, machines)
        PUSH(a, record->machines, machine_read(r, item));
    cJSON_ArrayForEach (item, pins)
        PUSH(a, record->pins, read_pin(r, record, item));
    cJSON_ArrayForEach (item, proofs)
        if (!r->failed)
            PUSH(a, record->proofs, read_process(&reader, record, item, false));
    cJSON_ArrayForEach (item, trials)
        if (!r->failed)
            PUSH(a, record->trials, read_process(&reader, record, item, true));
    read_shim(&reader, record);
    return !r->failed || FAIL(err, STATUS_EVIDENCE, "%s", err->message);
}
