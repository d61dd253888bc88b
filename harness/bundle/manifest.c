// Writes and reads manifest.json. Unknown keys are ignored, so that a later release may add some.
#include "bundle/manifest.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/json_write.h"
#include "bundle/modes.h"
#include "bundle/upgrade.h"
#include "engine/engine.h"
#include "engine/plan_reading.h"

#include <math.h>

enum { MAX_PROCESSES = 3000 };

static const char *const stop_names[] = {
    [STOPPED_FOR_TIME] = "timeout", [STOPPED_FOR_OUTPUT] = "output", [CONNECTION_LOST] = "connection"};

static void put_process(Json *list, const Process *process) {
    Json *object = put_object(list, NULL);
    put_text(object, "id", process->id);
    put_text(object, "arm", process->arm);
    if (process->kind == KIND_TRIAL) {
        put_number(object, "round", process->round);
        put_number(object, "attempt", process->attempt);
        put_text(object, "discarded", process->discarded);
    } else {
        put_text(object, "kind", kind_names[process->kind]);
        put_text(object, "label", process->label);
    }
    if (kind_does_work(process->kind))
        put_number(object, "job", process->group < 0 ? NAN : (double)process->group);
    put_strings(object, "argv", process->argv);
    put_strings(object, "env", process->env);
    put_number(object, "exit", process->exit < 0 ? NAN : (double)process->exit);
    put_text(object, "stopped", stop_names[process->stopped]);
    put_rounded(object, "started", process->started, 3);
    put_rounded(object, "seconds", process->seconds, 6);
    put_rounded(object, "cpu_seconds", process->cpu_seconds, 3);
    put_rounded(object, "slept_seconds", process->slept_seconds, 1);
    if (process->waited_seconds > 0)
        put_rounded(object, "waited_seconds", process->waited_seconds, 3);
    if (process->base_environment)
        put_bool(object, "base_environment", true);
    if (process->format)
        put_number(object, "format", process->format);
    if (process->cached)
        put_bool(object, "cached", true);
    if (process->digests.count)
        put_strings(object, "digests", process->digests);
    if (process->logits.sha256) {
        Json *logits = put_object(object, "logits");
        put_text(logits, "sha256", process->logits.sha256);
        put_number(logits, "size", process->logits.size);
        put_number(logits, "vocabulary", process->logits.vocabulary);
        put_rounded(logits, "perplexity", process->logits.perplexity, 6);
    }
}

static void put_divergence(Json *list, const Divergence *divergence) {
    Json *object = put_object(list, NULL);
    put_text(object, "base", divergence->base);
    put_text(object, "other", divergence->other);
    put_rounded(object, "kld", divergence->distance.kld, 9);
    put_rounded(object, "error", divergence->distance.error, 6);
}

static void put_pin(Json *list, const Pin *pin) {
    Json *object = put_object(list, NULL);
    put_text(object, "what", pin->what);
    put_text(object, "machine", pin->machine);
    put_text(object, "name", pin->name);
    put_text(object, "version", pin->version);
    put_text(object, "reported", pin->reported);
    put_text(object, "locked", pin->locked);
    put_text(object, "start", pin->start);
    put_text(object, "end", pin->end);
    put_pairs(object, "files", pin->files);
    if (pin->changed)
        put_text(object, "changed", pin->changed);
    if (pin->scheme)
        put_text(object, "scheme", pin->scheme);
    put_number(object, "size", pin->size > 0 ? pin->size : NAN);
}

Json *manifest_json(Arena *a, const Record *record) {
    Json *root = new_object(a);
    put_number(root, "format", BUNDLE_FORMAT);
    put_text(root, "tool", record->tool);
    put_text(root, "created", utc_time(a, record->began));
    put_rounded(root, "began", record->began, 3);
    put_bool(root, "imported", record->imported);
    put_rounded(root, "copying_seconds", record->copying_seconds, 3);
    put_text(root, "results_key", record->results_key);
    put_text(root, "series", record->position.series);
    put_rounded(root, "follows", record->position.follows, 3);
    put_bool(root, "baseline_lost", record->position.baseline_lost);
    put_bool(root, "strict", record->position.strict);
    put_text(root, "night_outcome", record->position.alarm ? record->position.outcome : NULL);
    put_text(root, "night_alarm", record->position.alarm);
    put_text(root, "request", record->request);
    put_text(root, "withheld", record->withheld);
    put_copy(root, "plan", record->plan.source);
    put_bool(root, "unread_input", record->unread_input);
    put_bool(root, "host_apart", record->host_apart);
    put_number(root, "stock_rounds", record->stock_rounds ? (double)record->stock_rounds : NAN);
    put_number(root, "context", record->context ? (double)record->context : NAN);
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
    EACH (process, record->untimed)
        put_process(list, process);
    list = put_array(root, "divergences");
    EACH (divergence, record->divergences)
        put_divergence(list, divergence);
    list = put_array(root, "trials");
    EACH (trial, record->trials)
        put_process(list, trial);
    modes_put(root, record);
    put_strings(root, "redacted", record->redacted);
    return root;
}

static const char *raw_name(Arena *a, const Process *process, const char *stream) {
    return join(a, STRINGS("raw/", process->id, ".", stream), "");
}

void process_files(Arena *a, const Process *process, Contents *contents) {
    contents_add(a, contents, raw_name(a, process, "stdout"), bytes_of(process->out));
    if (process->err)
        contents_add(a, contents, raw_name(a, process, "stderr"), bytes_of(process->err));
    if (process->written)
        contents_add(a, contents, raw_name(a, process, "written"), bytes_of(process->written));
    if (process->readings)
        contents_add(a, contents, raw_name(a, process, "readings"), bytes_of(process->readings));
}

static void shim_files(Arena *a, const Record *record, Contents *contents) {
    if (record->shim_name)
        contents_add(a, contents, format(a, "shim/%s", record->shim_name), record->shim);
    EACH (entry, record->shim_source.entries)
        contents_add(a, contents, format(a, "shim/source/%s", entry->name), entry->bytes);
}

Contents record_contents(Arena *a, const Record *record) {
    Contents contents = {0};
    contents_add(a, &contents, MANIFEST_NAME, bytes_of(json_print(a, manifest_json(a, record))));
    EACH (process, record->untimed)
        process_files(a, process, &contents);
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

// Finds a file of the bundle, and adds its name to `used`. If `at` is not NULL the file is required, and a
// missing one is reported as an error at that node of the manifest.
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
    if (bytes && bytes->size > RAW_FILE_MAX_BYTES)
        json_fail(&r->json, r->json.root, "raw/%s.%s is over the limit of 4 MiB", process->id, stream);
    return bytes && !r->json.failed ? normalized(r->json.arena, *bytes) : NULL;
}

static Logits read_logits(JsonReader *r, const Json *object) {
    return (Logits){
        .sha256 = json_sha256(r, object, "sha256"),
        .size = json_whole(r, object, "size", 0, 1e15, NAN),
        .vocabulary = json_whole(r, object, "vocabulary", 0, 1e9, NAN),
        .perplexity = json_number(r, object, "perplexity", 0, 1e300, NAN),
    };
}

static Divergence read_divergence(JsonReader *r, const Json *object) {
    return (Divergence){.base = json_sha256(r, object, "base"),
                        .other = json_sha256(r, object, "other"),
                        .distance = {.kld = json_number(r, object, "kld", 0, 1e300, NAN),
                                     .error = json_number(r, object, "error", 0, 1e300, NAN)}};
}

static Process read_process(Reader *reader, const Record *record, const Json *object, bool trial) {
    JsonReader *r = &reader->json;
    Process process = {
        .id = json_string(r, object, "id", ""),
        .kind = trial ? KIND_TRIAL
                      : (ProcessKind)json_enum(r, object, "kind", kind_names, KIND_COUNT, KIND_TRIAL),
        .arm = json_string(r, object, "arm", ""),
        .label = json_string(r, object, "label", NULL),
        .round = json_int(r, object, "round", 1, MAX_PROCESSES, 0),
        .attempt = json_int(r, object, "attempt", 1, MAX_PROCESSES, 1),
        .group = record->imported ? -1 : json_int(r, object, "job", 0, record->plan.groups - 1, 0),
        .argv = json_strings(r, object, "argv"),
        .env = json_strings(r, object, "env"),
        .exit = json_int(r, object, "exit", 0, 512, -1),
        .stopped = (StopReason)json_enum(r, object, "stopped", stop_names, COUNT(stop_names), NOT_STOPPED),
        .started = json_number(r, object, "started", -1e10, 1e10, NAN),
        .seconds = json_number(r, object, "seconds", 0, 1e10, NAN),
        .cpu_seconds = json_number(r, object, "cpu_seconds", 0, 1e10, NAN),
        .slept_seconds = json_number(r, object, "slept_seconds", 0, 1e10, NAN),
        .waited_seconds = json_number(r, object, "waited_seconds", 0, 1e10, 0),
        .discarded = json_string(r, object, "discarded", NULL),
        .logits = read_logits(r, json_object(r, object, "logits")),
        .base_environment = json_bool(r, object, "base_environment", false),
        .format = json_int(r, object, "format", 1, BUNDLE_FORMAT,
                           record->format < BUNDLE_FORMAT ? record->format : 0),
        .digests = json_strings(r, object, "digests"),
        .cached = json_bool(r, object, "cached", false),
    };
    const Arm *arm = plan_arm(&record->plan, process.arm);
    if (!made_of(process.id, "._-") || !arm ||
        (trial && arm->role != EXTRA && !plan_role(&record->plan, arm->role) &&
         !(process.discarded && record->plan.stock_may_fail)))
        json_fail(r, object, "a process needs a plain \"id\" and an \"arm\" of the plan");
    if (!trial && process.kind == KIND_TRIAL)
        json_fail(r, object, "an untimed process needs a \"kind\"");
    if (!kind_suits_plan(process.kind, &record->plan) || (record->imported && !trial))
        json_fail(r, object, "%s has no process of the kind \"%s\"",
                  record->imported ? "an import"
                                   : format(r->arena, "the engine %s", record->plan.engine->name),
                  kind_names[process.kind]);
    EACH (other, record->trials)
        if (equal(other->id, process.id))
            json_fail(r, object, "two processes have the id %s", process.id);
    EACH (other, record->untimed)
        if (equal(other->id, process.id))
            json_fail(r, object, "two processes have the id %s", process.id);
    process.out = raw_text(reader, &process, "stdout", object);
    process.err = raw_text(reader, &process, "stderr", NULL);
    process.written = raw_text(reader, &process, "written", NULL);
    process.readings = raw_text(reader, &process, "readings", NULL);
    return process;
}

static Pin read_pin(JsonReader *r, const Record *record, const Json *object) {
    Pin pin = {
        .what = json_string(r, object, "what", ""),
        .machine = json_string(r, object, "machine", ""),
        .name = json_string(r, object, "name", NULL),
        .version = json_string(r, object, "version", NULL),
        .reported = json_string(r, object, "reported", NULL),
        .locked = json_sha256(r, object, "locked"),
        .start = json_sha256(r, object, "start"),
        .end = json_sha256(r, object, "end"),
        .files = json_pairs(r, object, "files"),
        .changed = json_string(r, object, "changed", NULL),
        .scheme = json_string(r, object, "scheme", NULL),
        .size = json_whole(r, object, "size", 0, 1e15, 0),
    };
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
    const Bytes *manifest = use(&reader, MANIFEST_NAME, NULL);
    *record = (Record){0};
    if (!manifest || manifest->size > MANIFEST_MAX_BYTES)
        return FAIL(err, STATUS_EVIDENCE, "manifest.json is missing or over the limit of 4 MiB");
    if (!json_open(r, a, MANIFEST_NAME, normalized(a, *manifest), err))
        return FAIL(err, STATUS_EVIDENCE, "%s", err->message);
    const Json *root = r->root, *item;
    record->format = json_int(r, root, "format", 1, 1000000, 0);
    if (record->format > BUNDLE_FORMAT)
        return FAIL(err, STATUS_INPUT,
                    "the bundle has format %d, and this release reads up to %d; upgrade metalproof",
                    record->format, BUNDLE_FORMAT);
    if (!record->format || !json_object(r, root, "plan"))
        json_fail(r, root, "\"format\" or \"plan\" is missing");
    record->tool = json_string(r, root, "tool", "unknown");
    record->began = json_number(r, root, "began", 0, 1e11, 0);
    record->imported = json_bool(r, root, "imported", false);
    record->copying_seconds = json_number(r, root, "copying_seconds", 0, 1e10, NAN);
    record->position = (HistoryPosition){
        .series = json_string(r, root, "series", NULL),
        .follows = json_number(r, root, "follows", 0, 1e11, 0),
        .baseline_lost = json_bool(r, root, "baseline_lost", false),
        .strict = json_bool(r, root, "strict", false),
        .outcome = json_choice(r, root, "night_outcome",
                               "regressed inconclusive not-comparable rejected partial", "inconclusive"),
        .alarm = json_string(r, root, "night_alarm", NULL)};
    record->results_key = json_string(r, root, "results_key", NULL);
    record->request = json_string(r, root, "request", NULL);
    record->unread_input = json_bool(r, root, "unread_input", false);
    record->host_apart = json_bool(r, root, "host_apart", false);
    record->stock_rounds = json_int(r, root, "stock_rounds", 1, MAX_ROUNDS, 0);
    record->context = json_int(r, root, "context", 1, MAX_CONTEXT, 0);
    record->withheld = json_string(r, root, "withheld", NULL);
    record->redacted = json_strings(r, root, "redacted");
    if (!r->failed)
        plan_read(r, member(root, "plan"), &upgrade_plan_defaults, record->imported, &record->plan);
    if (!r->failed && record->imported && !record->plan.engine->recognises)
        json_fail(r, member(root, "imported"), "results of the engine %s can't be imported",
                  record->plan.engine->name);

    const Json *machines = json_array(r, root, "machines", 16), *pins = json_array(r, root, "pins", 256);
    const Json *untimed = json_array(r, root, "proofs", MAX_PROCESSES),
               *trials = json_array(r, root, "trials", MAX_PROCESSES);
    cJSON_ArrayForEach (item, machines)
        PUSH(a, record->machines, machine_read(r, item));
    cJSON_ArrayForEach (item, pins)
        PUSH(a, record->pins, read_pin(r, record, item));
    cJSON_ArrayForEach (item, untimed)
        if (!r->failed)
            PUSH(a, record->untimed, read_process(&reader, record, item, false));
    cJSON_ArrayForEach (item, trials)
        if (!r->failed)
            PUSH(a, record->trials, read_process(&reader, record, item, true));
    const Json *divergences = json_array(r, root, "divergences", MAX_PROCESSES);
    cJSON_ArrayForEach (item, divergences)
        PUSH(a, record->divergences, read_divergence(r, item));
    modes_read(r, record);
    read_shim(&reader, record);
    if (r->unfamiliar)
        return FAIL(err, STATUS_INPUT, "the bundle seems to be from a later release; upgrade metalproof. %s",
                    err->message);
    if (r->failed)
        return FAIL(err, STATUS_EVIDENCE, "%s", err->message);
    upgrade(a, record);
    return true;
}
