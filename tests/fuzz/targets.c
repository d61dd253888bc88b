// A libFuzzer target for each parser; $FUZZ_TARGET chooses one. scripts/fuzz.sh runs them from the
// project's root, where the fixture bundle is.
#include "../unit/mutation.h"
#include "base/encoding.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/system.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "bundle/sums.h"
#include "compare/published.h"
#include "engine/capture.h"
#include "engine/engine.h"
#include "engine/plan_reading.h"
#include "history/baseline.h"
#include "judge/audit.h"
#include "judge/judge.h"
#include "machine/os.h"
#include "machine/readings.h"
#include "outputs/logits/io/file.h"
#include "plan/lock.h"
#include "plan/pattern.h"
#include "plan/workloads.h"
#include "redact/redact.h"
#include "remote/target.h"
#include "render/document.h"
#include "report/files.h"
#include "verify/bundle.h"
#include "verify/cua.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef void Fuzz(Arena *a, Bytes input);

static Arena lasting;
static Contents fixture;
static Fuzz *chosen;
static Error err;

static void require(bool holds) {
    if (!holds)
        abort();
}

static bool parse_plan(Arena *a, const char *text, Plan *plan) {
    JsonReader r;
    if (!json_open(&r, a, "plan", text, &err))
        return false;
    plan_read(&r, r.root, &plan_defaults, false, plan);
    return !r.failed;
}

static void fuzz_plan(Arena *a, Bytes input) {
    Plan plan;
    if (!parse_plan(a, normalized(a, input), &plan))
        return;
    // A bundle keeps the plan resolved, so that must read back.
    Plan again;
    require(parse_plan(a, json_print(a, plan_resolved(a, &plan)), &again));
    StagedBuild build = {.folder = "f", .program = "p", .interpreter = "i"};
    PUSH(a, build.files, (Pair){"model", "m"});
    for (int group = 0; group < plan.groups; group++) {
        plan.engine->command(a, &plan, &build, group, 3, &(Strings){0}, &err);
        engine_read(
            a, &plan,
            &(RawOutput){.out = input.data, .err = input.data, .seconds = 1, .group = group, .samples = 1});
    }
}

static void fuzz_lock(Arena *a, Bytes input) {
    Lock lock = {0};
    if (lock_parse(a, "lock", normalized(a, input), &lock, &err))
        EACH (pin, lock.models)
            model_digest(a, pin);
}

// No edit of one file turns what ran on a CPU into a certificate.
static void judge_rehearsal(Arena *a, const Contents *contents) {
    const Judgement *j = judge_and_report(a, contents);
    require(!j || j->verdict != CERTIFIED);
}

static size_t choose_by_input(void *source, size_t bound) {
    Bytes *input = source;
    size_t choice = 0;
    for (int i = 0; i < 2 && input->size; i++, input->data++, input->size--)
        choice = choice << 8 | (unsigned char)*input->data;
    return choice % bound;
}

// The input is a list of choices: which bundle, which of its manifest's fields, and what they become.
static void fuzz_fields(Arena *a, Bytes input) {
    static Specimens all;
    if (!all.specimens.count)
        all = load_specimens(&lasting);
    if (!all.specimens.count)
        abort();
    judge_mutant(a, &all, &all.specimens.at[choose_by_input(&input, all.specimens.count)], choose_by_input,
                 &input);
}

static void fuzz_manifest(Arena *a, Bytes input) {
    Contents contents = contents_with(a, &fixture, "manifest.json", input);
    judge_rehearsal(a, &contents);
}

static void fuzz_trial(Arena *a, Bytes input) {
    const char *stream = starts_with(input.data, "==")    ? "readings"
                         : starts_with(input.data, "[\n") ? "stdout"
                                                          : "stderr";
    Contents contents = contents_with(a, &fixture, format(a, "raw/round01-unlocked.%s", stream), input);
    judge_rehearsal(a, &contents);
}

static void fuzz_results(Arena *a, Bytes input) {
    Bundle bundle = {.contents = contents_with(a, &fixture, "results.json", input)};
    sums_add(a, &bundle.contents);
    bundle_check_contents(a, &bundle, &err);
}

static void fuzz_sums(Arena *a, Bytes input) {
    Contents contents = contents_with(a, &fixture, SUMS_NAME, input);
    sums_check(a, &contents, &(Strings){0}, &err);
}

static void fuzz_cua(Arena *a, Bytes input) {
    Contents contents = {0};
    size_t figures;
    contents_add(a, &contents, "results.csv", input);
    contents_add(a, &contents, "stock.json", *contents_find(&fixture, "raw/round01-stock.stdout"));
    contents_add(a, &contents, "unlocked.json",
                 bytes_of("{\"n_prompt\":4,\"samples_ts\":[2,4],\"samples_ns\":[2e9,1e9]}"));
    cua_check(a, &contents, (Strings){0}, &figures, &err);
}

// Mutations would never get past a header's checksum, so it is mended.
static void fuzz_archive(Arena *a, Bytes input) {
    enum { BLOCK = 512, CHECKSUM_AT = 148, MAGIC_AT = 257 };
    char *bytes = copy_n(a, input.data, input.size);
    for (char *header = bytes; header + BLOCK <= bytes + input.size; header += BLOCK) {
        if (memcmp(header + MAGIC_AT, "ustar", 5) != 0)
            continue;
        unsigned sum = 0;
        memset(header + CHECKSUM_AT, ' ', 8);
        for (size_t i = 0; i < BLOCK; i++)
            sum += (unsigned char)header[i];
        snprintf(header + CHECKSUM_AT, 8, "%07o", sum);
    }
    const char *folder;
    Contents contents;
    require(make_temporary_folder(a, &folder, &err));
    const char *path = path_join(a, folder, "bundle.tar");
    require(write_file(path, (Bytes){bytes, input.size}, &err));
    if (contents_load(a, path, &contents, &err))
        EACH (entry, contents.entries)
            require(stays_inside(entry->name));
}

static void fuzz_macho(Arena *a, Bytes input) {
    audit_shim(a, input);
}

static void fuzz_output(Arena *a, Bytes input) {
    const char *json, *log;
    size_t lists;
    split_capture(a, normalized(a, input), &json, &log, &lists);
    log_has_several_processes(log);
    engine_read(a, &(Plan){.engine = engine_recognising("Timing with prompt_tokens=")},
                &(RawOutput){.out = input.data, .group = -1});
    const Engine *engine = engine_recognising(json);
    if (engine)
        engine_read(a, &(Plan){.engine = engine}, &(RawOutput){.out = json, .err = log, .group = -1});
    Plan plan;
    require(parse_plan(a,
                       "{\"name\":\"f\",\"engine\":\"command\",\"command\":[\"c\"],\"figures\":["
                       "{\"name\":\"a\",\"unit\":\"s\",\"better\":\"lower\",\"json\":\"[*].samples_ts[0]\"},"
                       "{\"name\":\"b\",\"unit\":\"s\",\"better\":\"lower\",\"pattern\":\": +([0-9.e]+)\"}]}",
                       &plan));
    engine_read(a, &plan, &(RawOutput){.out = normalized(a, input), .samples = 1});
    require(parse_plan(a,
                       "{\"name\":\"s\",\"engine\":\"server\",\"model\":\"m\",\"workloads\":[{\"prompt\":8},{"
                       "\"generate\":8}]}",
                       &plan));
    engine_read(a, &plan, &(RawOutput){.out = normalized(a, input), .samples = 1});
}

// The first line is the pattern, and the rest is the text.
static void fuzz_pattern(Arena *a, Bytes input) {
    const char *pattern = rest_of_line(a, input.data);
    if (!pattern_problem(pattern))
        pattern_matches(a, pattern, input.data);
}

static void fuzz_logs(Arena *a, Bytes input) {
    const char *text = normalized(a, input);
    family_name(a, metal_log_read(a, text).apple_family);
    probe_read(a, text);
    shim_log_read(a, text);
    log_cause(a, text);
    dyld_complaint(text);
}

static void fuzz_machine(Arena *a, Bytes input) {
    const char *text = normalized(a, input);
    const Os *const systems[] = {&os_macos, &os_linux};
    for (size_t i = 0; i < COUNT(systems); i++) {
        Machine machine = machine_unknown("host");
        Reading reading = reading_unknown("host");
        Usage usage = {0};
        systems[i]->describe(a, text, &machine);
        if (systems[i]->condense)
            systems[i]->read(systems[i]->condense(a, text, 100, &usage), &reading);
        arena_free(&usage.arena);
        systems[i]->read(text, &reading);
    }
    readings_parse(a, text, "guest", 1);
}

static void fuzz_target(Arena *a, Bytes input) {
    int pid;
    manager_json(a, input.data);
    after_banner(input.data, &pid);
    Target target;
    // ssh must never take a target for an option.
    if (target_parse(a, input.data, &target, &err))
        require(!starts_with(target.address, "-") && !starts_with(target.user, "-") &&
                !starts_with(target.vm.name, "-"));
}

static void fuzz_text(Arena *a, Bytes input) {
    const char *text = normalized(a, input), *clean = printable(a, text);
    require(printable(a, clean) == clean && !strpbrk(xml_escaped(a, text), "<>\"'"));
    Json *root = new_object(a);
    put_text(root, "text", text);
    const char *printed = json_print(a, root);
    require(equal(member_text(json_next(a, &printed), "text"), clean));

    split_words(a, text, &(Strings){0});
    workloads_put(a, root, text, &err);
    split_gguf_part(a, text, 1);

    Redactor redactor = {.arena = a};
    redactor_know(&redactor, "user", "ann");
    redactor_know(&redactor, "home", "/data/ann");
    const char *once = redact(&redactor, text);
    // `submit` scans by redacting again, and would refuse a bundle in which that finds more.
    require(equal(redact(&redactor, once), once));
}

static void fuzz_logits(Arena *a, Bytes input) {
    const char *folder;
    require(make_temporary_folder(a, &folder, &err));
    LogitsFile file = {.path = path_join(a, folder, "logits")};
    require(write_file(file.path, input, &err));
    logits_read(a, file, &(ScoreMode){.context = 4, .chunks = 1}, &(Logits){0}, &err);
    logits_distance(file, file);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    static const struct {
        const char *name;
        Fuzz *fuzz;
    } targets[] = {{"plan", fuzz_plan},       {"lock", fuzz_lock},       {"manifest", fuzz_manifest},
                   {"trial", fuzz_trial},     {"results", fuzz_results}, {"sums", fuzz_sums},
                   {"cua", fuzz_cua},         {"archive", fuzz_archive}, {"macho", fuzz_macho},
                   {"output", fuzz_output},   {"pattern", fuzz_pattern}, {"logs", fuzz_logs},
                   {"machine", fuzz_machine}, {"target", fuzz_target},   {"text", fuzz_text},
                   {"logits", fuzz_logits},   {"fields", fuzz_fields}};
    (void)argc;
    (void)argv;
    for (size_t i = 0; i < COUNT(targets); i++)
        if (equal(targets[i].name, environment("FUZZ_TARGET")))
            chosen = targets[i].fuzz;
    if (!chosen || !contents_load(&lasting, "tests/fixtures/format-2/rehearsal.tar.gz", &fixture, &err)) {
        inform("%s", chosen ? err.message : "FUZZ_TARGET names no target; see scripts/fuzz.sh");
        exit(2);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena a = {0};
    chosen(&a, (Bytes){copy_n(&a, (const char *)data, size), size});
    arena_free(&a);
    return 0;
}
