// No change to a manifest may crash a command that reads strangers' bundles.
#include "mutation.h"
#include "unit.h"

static size_t choose_at_random(void *seed, size_t bound) {
    return next_random(seed) % bound;
}

TEST(changed_fields_are_refused_or_judged) {
    Specimens all = load_specimens(arena);
    assert_true(all.specimens.count >= 25);
    EACH (specimen, all.specimens) {
        uint64_t seed = (uint64_t)(specimen - all.specimens.at);
        // A large record takes longer to judge.
        size_t tries = specimen->contents.entries.count > 150 ? 8 : 60, judged = 0;
        for (size_t i = 0; i < tries; i++) {
            Arena a = {0};
            judged += judge_mutant(&a, &all, specimen, choose_at_random, &seed) != NULL;
            arena_free(&a);
        }
        assert_true(judged > 0);
    }
}

// These two fields choose the code that reads a process, so every value is tried with every engine.
TEST(what_an_engine_does_not_support_is_refused) {
    Specimens all = load_specimens(arena);
    EACH (specimen, all.specimens) {
        if (!contains(specimen->name, "format-4"))
            continue;
        Arena a = {0};
        Json *manifest = json_copy(&a, specimen->manifest), *proofs = member(manifest, "proofs");
        Json *last = cJSON_GetArrayItem(proofs, cJSON_GetArraySize(proofs) - 1);
        for (ProcessKind kind = 0; last && kind < KIND_COUNT; kind++) {
            put_text(last, "kind", kind_names[kind]);
            bool is_judged = judge_edited(&a, specimen, manifest);
            assert_true(kind != KIND_CONTROL || is_judged == !contains(specimen->name, "kernels"));
        }
        manifest = json_copy(&a, specimen->manifest);
        put_bool(manifest, "imported", true);
        assert_true(!judge_edited(&a, specimen, manifest) == !contains(specimen->name, "imported"));
        arena_free(&a);
    }
}

RUN_TESTS(cmocka_unit_test(changed_fields_are_refused_or_judged),
          cmocka_unit_test(what_an_engine_does_not_support_is_refused))
