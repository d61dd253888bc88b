// Redaction changes no judgement, whatever the machines and their users are called. Run from the project's
// root.
#include "unit.h"

#include "base/folder.h"
#include "judge/judge.h"
#include "report/csv.h"
#include "verify/seal.h"

#include <string.h>

static Strings words_of(const Contents *contents) {
    Strings words = {0};
    EACH (entry, contents->entries) {
        if (!contains(entry->name, "round01-") && !contains(entry->name, "-unlocked") &&
            !equal(entry->name, "manifest.json"))
            continue;
        for (const char *at = entry->bytes.data; *at; at++) {
            size_t size = strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
            const char *word = copy_n(arena, at, size);
            if (size > 2 && !has_string(words, word))
                PUSH(arena, words, word);
            at += size ? size - 1 : 0;
        }
    }
    return words;
}

TEST(names_from_the_logs_and_the_plan_change_no_status_or_figure) {
    static const char *const kinds[] = {"user", "host", "vm"};
    Bundle original;
    Error err;
    const char *folder = "";
    assert_true(bundle_open(arena, "tests/fixtures/format-1/certified.tar.gz", &original, &err));
    assert_true(make_temporary_folder(arena, &folder, &err));
    Strings words = words_of(&original.contents);
    assert_true(words.count > 100);
    uint64_t seed = 4;
    for (int round = 0; round < 40; round++) {
        Arena a = {0};
        Redactor redactor = {.arena = &a};
        for (size_t i = 0; i < 12 && words.count; i++)
            redactor_know(&redactor, kinds[i % 3], words.at[next_random(&seed) % words.count]);
        Record record = original.record;
        Bundle sealed;
        if (!bundle_make(&a, &redactor, &record, &sealed, &err) ||
            !bundle_seal(&a, &sealed, format(&a, "%s/%d", folder, round), &err))
            fail_msg("%s", err.message);
        for (size_t i = 0; i < sealed.judgement.checks.count; i++)
            assert_int_equal(sealed.judgement.checks.at[i].finding.status,
                             original.judgement.checks.at[i].finding.status);
        assert_string_equal(results_csv(&sealed.judgement, "x"), results_csv(&original.judgement, "x"));
        arena_free(&a);
    }
}

RUN_TESTS(cmocka_unit_test(names_from_the_logs_and_the_plan_change_no_status_or_figure))
