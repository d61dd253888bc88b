// The data files are derived again from the record, and compared with the sealed ones. If they match, they
// are accepted, whichever release wrote them. If they differ and results.json has our own judge's stamp, the
// bundle was edited. If it has another stamp, a different judge wrote it. The sealed verdict is then reported
// only as a claim, but the figures must still follow from raw/.
#include "verify/derived.h"

#include "base/encoding.h"
#include "base/json_write.h"
#include "bundle/upgrade.h"
#include "judge/figures.h"
#include "judge/stamp.h"
#include "report/csv.h"
#include "report/files.h"
#include "report/json.h"
#include "report/wording.h"
#include "verify/difference.h"

// The keys of results.json that are not compared. Any release may reword a sentence, and two releases may
// reach the same results under different rules and stamps.
static const char *const passed_over = "cause detail notes rules stamp";

static const char *sealed_text(Arena *a, const Contents *contents, const char *name) {
    return normalized(a, *contents_find(contents, name));
}

static const char *table_difference(Arena *a, const Contents *contents, const Entry *ours) {
    if (same_bytes(ours->bytes, *contents_find(contents, ours->name)))
        return NULL;
    return csv_difference(a, ours->bytes.data, sealed_text(a, contents, ours->name));
}

// `where` says where in the file a difference was found, and is NULL if there is none.
static bool check_same(const char *name, const char *where, Error *err) {
    return !where || FAIL(err, STATUS_EVIDENCE, "%s does not follow from raw/%s%s; the bundle was edited",
                          name, *where ? " at " : "", where);
}

static bool check_tables(const Contents *contents, const Judgement *j, Error *err) {
    Contents tables = table_files(j);
    EACH (table, tables.entries)
        if (!check_same(table->name, table_difference(j->arena, contents, table), err))
            return false;
    return true;
}

// Derives the figures from the trials that the sealing release counted, as its samples.csv shows them. This
// is needed because the checks decide which trials count, and checks change between releases. A trial that
// samples.csv lacks is left out only if the sealed verdict is "rejected", because a failed trial would have
// led to that verdict.
static Judgement count_as_sealed(const Contents *contents, const Judgement *today, const Record *record,
                                 const Claim *claim) {
    Arena *a = today->arena;
    Judgement j = {.arena = a, .record = record, .plan = &record->plan};
    const char *samples = sealed_text(a, contents, "samples.csv");
    EACH (trial, record->trials) {
        ParsedProcess seen = observe(a, record, trial);
        if (samples_csv_has(a, samples, &seen))
            seen.failure = NULL;
        else if (equal(claim->verdict, verdict_names[REJECTED]))
            seen.failure = FINDING(a, NOTHING_TO_JUDGE);
        PUSH(a, j.trials, seen);
    }
    derive_figures(&j);
    return j;
}

static bool check_older_figures(const Contents *contents, const Judgement *today, const Json *results,
                                Claim *claim, Error *err) {
    Arena *a = today->arena;
    PUSH(a, claim->unvouched, RESULTS_NAME);
    Contents tables = table_files(today);
    EACH (table, tables.entries)
        if (table_difference(a, contents, table))
            PUSH(a, claim->unvouched, table->name);

    Record record = *today->record;
    claim->note = upgrade_as_counted(&record, claim->rules);
    bool counted_alike = claim->unvouched.count == 1;
    Judgement then = counted_alike ? *today : count_as_sealed(contents, today, &record, claim);
    if (!counted_alike && !check_tables(contents, &then, err))
        return false;
    Json *figures = new_object(a);
    put_workloads(figures, &then);
    return check_same(RESULTS_NAME, json_difference(a, figures, results, "effect", ""), err);
}

static bool read_claim(JsonReader *r, Claim *claim, Error *err) {
    *claim = (Claim){.rules = json_int(r, r->root, "rules", 1, 1000000, 0)};
    int verdict = name_index(member_text(r->root, "verdict"), verdict_names, VERDICT_COUNT);
    claim->verdict = verdict < 0 ? NULL : verdict_names[verdict];
    if (claim->rules > RULES_VERSION)
        return FAIL(err, STATUS_INPUT,
                    "the bundle was made with version %d of the rules, and this release knows only up to "
                    "version %d; upgrade metalproof",
                    claim->rules, RULES_VERSION);
    return (claim->rules && claim->verdict) ||
           FAIL(err, STATUS_EVIDENCE, RESULTS_NAME " names no rules or no verdict; the bundle was edited");
}

bool derived_check(const Contents *contents, const Judgement *j, Claim *claim, Error *err) {
    Arena *a = j->arena;
    Strings names = split(a, DERIVED_NAMES, ' ');
    EACH (name, names)
        if (!contents_find(contents, *name))
            return FAIL(err, STATUS_EVIDENCE, "%s is missing", *name);
    JsonReader r;
    if (!json_open(&r, a, RESULTS_NAME, sealed_text(a, contents, RESULTS_NAME), err))
        return FAIL(err, STATUS_EVIDENCE, "%s", err->message);
    if (!read_claim(&r, claim, err))
        return false;
    const char *difference = json_difference(a, results_json(j), r.root, passed_over, "");
    if (check_same(RESULTS_NAME, difference, err) && check_tables(contents, j, err))
        return true;
    bool is_ours = claim->rules == RULES_VERSION && equal(member_text(r.root, "stamp"), judge_stamp);
    return !is_ours && check_older_figures(contents, j, r.root, claim, err);
}
