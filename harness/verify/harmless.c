#include "verify/harmless.h"

#include "base/sha256.h"
#include "engine/plan_reading.h"
#include "judge/judge.h"
#include "redact/redact_record.h"
#include "report/csv.h"

// A hash of every status, reason and sample.
static const char *conclusions(Arena *a, const Judgement *j) {
    Buffer b = {.arena = j->arena};
    buffer_addf(&b, "%d %d %d %d\n", (int)j->verdict, (int)j->works, (int)j->speeds, (int)j->match);
    EACH (result, j->checks)
        buffer_addf(&b, "%d %s\n", (int)result->finding.status, finding_name(j->arena, &result->finding));
    buffer_add(&b, samples_csv(j));
    return sha256(a, buffer_bytes(&b));
}

static Processes with_digests(Arena *a, ParsedProcesses all, const char *salt) {
    Processes processes = {0};
    EACH (seen, all) {
        Process process = *seen->process;
        process.digests = (Strings){0};
        EACH (result, seen->output.results)
            PUSH(a, process.digests, sha256(a, bytes_of(format(a, "%s %s", salt, result->text))));
        PUSH(a, processes, process);
    }
    return processes;
}

// Whether redaction would change an output that has no hash. A command's outputs are hashed already, but a
// server's replies are only text. Two replies that differ only in an address would become equal.
static bool needs_digests(Redactor redactor, const Judgement *j) {
    redactor.arena = j->arena;
    redactor.kinds = redactor.removed = (Strings){0};
    Runs all = all_processes(j);
    EACH (seen, all)
        EACH (result, (*seen)->output.results)
            if (!(*seen)->process->written && result->text &&
                !equal(redact_printed(&redactor, result->text), result->text))
                return true;
    return false;
}

typedef struct {
    Redactor *redactor;
    Record record;
    const char *expected; // the conclusions before redaction
} Attempt;

// Redacts a copy of the record, judges it, and returns whether the conclusions are unchanged. If `redacted`
// is not NULL, it gets the copy, and the redactor keeps its lists of what was removed.
static bool is_harmless(const Attempt *attempt, Record *redacted) {
    Arena scratch = {0};
    Redactor own = *attempt->redactor, *redactor = redacted ? attempt->redactor : &own;
    own.arena = &scratch;
    redactor->kinds = redactor->removed = (Strings){0};
    Record record = attempt->record;
    redact_record(redactor, &record);
    if (redacted)
        *redacted = record;
    JsonReader r = {.arena = &scratch, .name = "plan", .err = &(Error){0}};
    plan_read(&r, record.plan.source, &plan_defaults, record.imported, &record.plan);
    bool harmless = false;
    if (!r.failed) {
        Judgement j = judge(&scratch, &record);
        harmless = equal(conclusions(&scratch, &j), attempt->expected);
    }
    arena_free(&scratch);
    return harmless;
}

// Bisects the `count` spared texts that start at `first`, and keeps only those that the judge really needs.
static void spare_fewer(const Attempt *attempt, size_t first, size_t count) {
    const char **spared = attempt->redactor->spared.at + first;
    Strings before = copy_strings(attempt->redactor->arena, (Strings){.at = spared, .count = count});
    for (size_t i = 0; i < count; i++)
        spared[i] = "";
    if (is_harmless(attempt, NULL))
        return;
    for (size_t i = 0; i < count; i++)
        spared[i] = before.at[i];
    if (count > 1) {
        spare_fewer(attempt, first, count / 2);
        spare_fewer(attempt, first + count / 2, count - count / 2);
    }
}

bool redact_harmlessly(Redactor *redactor, const Record *record, Record *redacted) {
    Arena *a = redactor->arena, scratch = {0};
    Judgement before = judge(&scratch, record);
    Attempt attempt = {.redactor = redactor, .record = *record, .expected = conclusions(a, &before)};
    if (needs_digests(*redactor, &before)) {
        // The salt is thrown away, so that no guess can be tested against a digest.
        const char *salt = random_token(a);
        attempt.record.trials = with_digests(a, before.trials, salt);
        attempt.record.untimed = with_digests(a, before.untimed, salt);
    }
    arena_free(&scratch);
    if (is_harmless(&attempt, redacted))
        return true;

    // Redaction changed the conclusions. Spare every guess, and every known name too, since a machine or a
    // user may be named after a word that the judge reads. Then spare as few as possible.
    redactor->spared = redactor->removed;
    EACH (known, redactor->known)
        PUSH(a, redactor->spared, known->key);
    if (!is_harmless(&attempt, NULL))
        return false;
    spare_fewer(&attempt, 0, redactor->spared.count);
    return is_harmless(&attempt, redacted);
}
