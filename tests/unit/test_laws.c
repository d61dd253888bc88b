// What must hold of every run and history, on seeded random ones:
//   1. Worse is never greener.
//   2. A large fall is always red.
//   3. A recorded change explains a fall, and never decides it.
//   4. More evidence never hides a fault.
#include "simulation.h"

#include "base/json_write.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"

#include <string.h>

enum { HISTORIES = 400, LONGEST = 24, RUNS = 60 };

static double uniform(uint64_t *seed) {
    return (double)next_random(seed) * 0x1p-53;
}

// A calm night whose speeds are all `scale` times the usual, and the unlocked guest's `guest` times that.
static Summary night_at(Arena *a, double scale, double guest, double scatter, uint64_t luck) {
    static Summary usual;
    uint64_t seed = 1;
    if (!usual.name)
        usual = simulate_night(arena, &seed, (World){.unlocked = 1});
    Summary night = usual;
    memset(&night.figures, 0, sizeof night.figures);
    night.environment = (Facts){0};
    EACH (figure, usual.figures) {
        PUSH(a, night.figures, *figure);
        LAST(night.figures).scores = (Numbers){0};
        PUSH(a, LAST(night.figures).scores,
             log(scale * (figure->role == UNLOCKED ? guest : 1)) + scatter * normal(&luck));
    }
    return night;
}

// Steady or noisy, with bad nights of the machine's, and with a guest that now and then falls far and
// recovers.
static Summaries random_history(Arena *a, uint64_t *seed) {
    Summaries nights = {0};
    double scatter = 0.4 * pow(uniform(seed), 3), flapping = 0.4 * uniform(seed);
    bool is_never_calm = uniform(seed) < 0.2;
    for (size_t left = 3 + next_random(seed) % LONGEST; left; left--) {
        bool is_first = !nights.count;
        double scale = !is_first && uniform(seed) < 0.1 ? 0.8 + 0.2 * uniform(seed) : 1;
        double guest = !is_first && uniform(seed) < flapping ? 0.05 + 0.9 * uniform(seed) : 1;
        PUSH(a, nights, night_at(a, scale, guest, scatter, next_random(seed)));
        LAST(nights).is_rough_night = is_never_calm || (!is_first && uniform(seed) < 0.1);
    }
    return nights;
}

static Comparison with_tonight(Arena *a, Summaries nights, Summary tonight) {
    nights.capacity = nights.count; // tonight is added to a copy
    PUSH(a, nights, tonight);
    return compare_history(a, nights, DEFAULT_MARGIN)[nights.count - 1];
}

TEST(a_slower_night_is_never_greener) {
    uint64_t seed = 11;
    size_t turned_red = 0;
    for (int i = 0; i < HISTORIES; i++) {
        Arena a = {0};
        Summaries nights = random_history(&a, &seed);
        uint64_t luck = next_random(&seed);
        bool was_red = false, is_rough = uniform(&seed) < 0.3;
        double scale = 1, guest = 1;
        for (int step = 0; step < 12; step++) {
            Summary tonight = night_at(&a, scale, guest, 0.01, luck);
            tonight.is_rough_night = is_rough;
            bool is_red = with_tonight(&a, nights, tonight).status != STATUS_OK;
            assert_true(is_red || !was_red);
            turned_red += is_red && !was_red && step;
            was_red = is_red;
            *(uniform(&seed) < 0.5 ? &scale : &guest) *= 1 - 0.12 * uniform(&seed);
        }
        arena_free(&a);
    }
    assert_true(turned_red > HISTORIES / 2);
}

// The speed of that arm's baseline, as a share of the usual.
static double baseline_of(const Comparison *c, Role role, bool slowest) {
    double found = NAN;
    EACH (change, c->changes)
        if (change->role == role)
            found = slowest ? fmin(found, change->before) : fmax(found, change->before);
    return found;
}

TEST(a_large_fall_is_always_a_regression) {
    uint64_t seed = 12;
    for (int i = 0; i < HISTORIES; i++) {
        Arena a = {0};
        Summaries nights = random_history(&a, &seed);
        Comparison usual = with_tonight(&a, nights, night_at(&a, 1, 1, 0, 0));
        double guest = baseline_of(&usual, UNLOCKED, true), host = baseline_of(&usual, HOST, false);
        Summary halved = night_at(&a, 0.5 * guest, 1, 0, 0);
        halved.is_rough_night = i % 2;
        assert_int_equal(with_tonight(&a, nights, halved).status, STATUS_REGRESSED);
        Summary host_held = night_at(&a, host, 0.75 * guest / host, 0, 0);
        assert_int_equal(with_tonight(&a, nights, host_held).status, STATUS_REGRESSED);
        arena_free(&a);
    }
}

TEST(a_fall_that_comes_and_goes_is_not_learnt_as_scatter) {
    static const double falls[] = {0.06, 0.5, 0.7, 0.8};
    for (size_t i = 0; i < COUNT(falls); i++) {
        Summaries nights = {0};
        for (uint64_t n = 0; n < 20; n++)
            PUSH(arena, nights, night_at(arena, 1, n > 2 && n % 2 ? falls[i] : 1, 0.002, n));
        const Comparison *c = compare_history(arena, nights, DEFAULT_MARGIN);
        for (size_t n = 3; n < nights.count; n++)
            assert_int_equal(c[n].status, n % 2 ? STATUS_REGRESSED : STATUS_OK);
    }
}

// The guest alone falls, by under 25%. One good night follows, and then the fall stays.
TEST(a_red_night_does_not_widen_the_limit) {
    uint64_t seed = 18;
    for (int i = 0; i < HISTORIES; i++) {
        Arena a = {0};
        Summaries nights = {0};
        double guest = 0.77 + 0.08 * uniform(&seed);
        for (int n = 0; n < 7; n++)
            PUSH(&a, nights, night_at(&a, 1, n == 3 || n > 4 ? guest : 1, 0.01, next_random(&seed)));
        const Comparison *c = compare_history(&a, nights, DEFAULT_MARGIN);
        assert_int_equal(c[5].status, STATUS_REGRESSED);
        assert_int_equal(c[6].status, STATUS_REGRESSED);
        arena_free(&a);
    }
}

TEST(a_series_that_can_see_only_a_halving_says_so) {
    Summaries nights = {0};
    for (uint64_t n = 0; n < 12; n++)
        PUSH(arena, nights, night_at(arena, n % 2 ? 1.7 : 1, 1, 0, n));
    assert_true(compare_history(arena, nights, DEFAULT_MARGIN)[nights.count - 1].is_too_noisy);
}

TEST(a_recorded_change_decides_nothing) {
    uint64_t seed = 13;
    for (int i = 0; i < HISTORIES; i++) {
        Arena a = {0};
        Summaries nights = random_history(&a, &seed);
        const Comparison *plain = compare_history(&a, nights, DEFAULT_MARGIN);
        EACH (night, nights)
            PUSH(&a, night->environment,
                 (Fact){.kind = FACT_BUILD,
                        .name = "build",
                        .value = format(&a, "%d", (int)(3 * uniform(&seed)))});
        const Comparison *changing = compare_history(&a, nights, DEFAULT_MARGIN);
        for (size_t n = 0; n < nights.count; n++)
            assert_int_equal(changing[n].status, plain[n].status);
        arena_free(&a);
    }
}

TEST(a_shorter_context_is_red_unless_the_options_asked_for_it) {
    uint64_t seed = 14;
    for (int i = 0; i < HISTORIES; i++) {
        Arena a = {0};
        Summaries nights = {0};
        int longest = 0;
        for (int n = 0; n < 6; n++) {
            Summary night = night_at(&a, 1, 1, 0, 0);
            night.context_asked = 4096 * (int)(next_random(&seed) % 3);
            night.context = (int)fmin(night.context_asked, 4096 * (double)(next_random(&seed) % 3));
            bool is_lost = night.context < longest && night.context < night.context_asked;
            assert_int_equal(with_tonight(&a, nights, night).status,
                             is_lost ? STATUS_INCONCLUSIVE : STATUS_OK);
            longest = (int)fmax(longest, night.context);
            PUSH(&a, nights, night);
        }
        arena_free(&a);
    }
}

static Record fixture(Arena *a, const char *name) {
    Contents contents;
    Record record;
    Error err;
    assert_true(contents_load(a, format(a, "tests/fixtures/format-4/%s.tar.gz", name), &contents, &err));
    assert_true(record_read(a, &contents, &record, &(Strings){0}, &err));
    return record;
}

// Either one distance between logits grows, or one more of the unlocked arm's processes fails before it
// works.
static void worsen(Arena *a, Record *record, uint64_t *seed) {
    static const char *const logs[] = {"", "failed to allocate buffer", "Caused GPU Hang Error"};
    static const int exits[] = {1, 128 + 6, 128 + 9, 128 + 15};
    if (next_random(seed) % 4) {
        Distance *distance = &record->divergences.at[next_random(seed) % record->divergences.count].distance;
        double factor = 1 + 30 * uniform(seed);
        *distance =
            (Distance){.kld = factor * distance->kld + 1e-5, .error = factor * distance->error + 1e-3};
        return;
    }
    Process failed;
    do
        failed = record->untimed.at[next_random(seed) % record->untimed.count];
    while (!equal(failed.arm, "unlocked") || failed.kind != KIND_LOGITS);
    failed.exit = exits[next_random(seed) % COUNT(exits)];
    failed.err = logs[next_random(seed) % COUNT(logs)];
    Processes all = {0};
    PUSH(a, all, failed);
    EACH (process, record->untimed)
        PUSH(a, all, *process);
    record->untimed = all;
}

static bool is_sound(Arena *a, const Record *record) {
    Judgement j = judge(a, record);
    Summary summary = summarize(a, &j, "run");
    return j.works == WORKS_YES || status_alone(a, &summary).status == STATUS_OK;
}

// Rounding's own cost is a yardstick, and no error of the arms.
static bool grows_the_yardstick(const Record *before, const Record *after) {
    for (size_t i = 0; i < before->divergences.count; i++)
        EACH (process, before->untimed)
            if (process->kind == KIND_CPU_ROUNDED &&
                equal(process->logits.sha256, before->divergences.at[i].other) &&
                after->divergences.at[i].distance.kld > before->divergences.at[i].distance.kld)
                return true;
    return false;
}

static Record with_own_divergences(Arena *a, Record record) {
    record.divergences.capacity = record.divergences.count;
    PUSH(a, record.divergences, (Divergence){0});
    record.divergences.count--;
    return record;
}

TEST(a_larger_error_or_one_more_failure_never_improves_a_run) {
    const Record clean = fixture(arena, "close");
    uint64_t seed = 15;
    for (int i = 0; i < RUNS; i++) {
        Arena a = {0};
        Record record = clean;
        bool was_sound = is_sound(&a, &record);
        assert_true(was_sound);
        for (int step = 0; step < 4; step++) {
            Record worse = with_own_divergences(&a, record);
            worsen(&a, &worse, &seed);
            if (grows_the_yardstick(&record, &worse))
                continue;
            bool has_failed = worse.untimed.count > clean.untimed.count, is = is_sound(&a, &worse);
            assert_true(!is || (was_sound && !has_failed));
            was_sound = is;
            record = worse;
        }
        arena_free(&a);
    }
}

static Summary night_of(Arena *a, const Record *record) {
    Judgement j = judge(a, record);
    return summarize(a, &j, "night");
}

TEST(accepting_a_night_accepts_nothing_worse) {
    const Record clean = fixture(arena, "close");
    uint64_t seed = 16;
    for (int i = 0; i < RUNS / 4; i++) {
        Arena a = {0};
        Record known = with_own_divergences(&a, clean), worse = with_own_divergences(&a, clean);
        double error = 0.021 + 0.02 * uniform(&seed);
        for (size_t k = 0; k < clean.divergences.count; k++) {
            known.divergences.at[k].distance.kld = error;
            worse.divergences.at[k].distance.kld = error * (1.2 + uniform(&seed));
        }
        Summaries nights = {0};
        PUSH(&a, nights, night_of(&a, &known));
        assert_int_equal(with_tonight(&a, nights, night_of(&a, &known)).status, STATUS_INCONCLUSIVE);
        nights.at->accepted = true;
        assert_int_equal(with_tonight(&a, nights, night_of(&a, &known)).status, STATUS_OK);
        assert_int_equal(with_tonight(&a, nights, night_of(&a, &worse)).status, STATUS_INCONCLUSIVE);
        arena_free(&a);
    }
}

static Record without_host(Arena *a, Record record) {
    Json *document = json_copy(a, record.plan.source);
    put_strings(document, "arms", STRINGS("stock", "unlocked"));
    assert_true(plan_amend(a, &record.plan, document, "without the host", &(Error){0}));
    Record all = record;
    record.trials = record.untimed = (Processes){0};
    EACH (trial, all.trials)
        if (!equal(trial->arm, "host"))
            PUSH(a, record.trials, *trial);
    EACH (process, all.untimed) {
        PUSH(a, record.untimed, *process);
        // With no host, the guest's CPU makes the references.
        if (kind_score_path(process->kind) != ON_DEVICE)
            LAST(record.untimed).arm = "stock";
        else if (equal(process->arm, "host"))
            record.untimed.count--;
    }
    return record;
}

// No probe of this record was compared with the CPU, so nothing in it can clear the host.
TEST(an_error_that_the_host_shares_is_not_hidden_by_the_host) {
    const Record clean = fixture(arena, "certified");
    uint64_t seed = 17;
    assert_int_equal(judge(arena, &clean).verdict, CERTIFIED);
    for (int i = 0; i < RUNS; i++) {
        Arena a = {0};
        Record shared = with_own_divergences(&a, clean);
        shared.divergences.at[next_random(&seed) % shared.divergences.count].distance.kld =
            0.021 * pow(60, uniform(&seed));
        Record alone = without_host(&a, shared);
        Summary doubted = night_of(&a, &alone);
        assert_int_not_equal(status_alone(&a, &doubted).status, STATUS_OK);
        assert_int_not_equal(judge(&a, &shared).works, WORKS_YES);
        arena_free(&a);
    }
}

RUN_TESTS(cmocka_unit_test(a_slower_night_is_never_greener),
          cmocka_unit_test(a_large_fall_is_always_a_regression),
          cmocka_unit_test(a_fall_that_comes_and_goes_is_not_learnt_as_scatter),
          cmocka_unit_test(a_red_night_does_not_widen_the_limit),
          cmocka_unit_test(a_series_that_can_see_only_a_halving_says_so),
          cmocka_unit_test(a_recorded_change_decides_nothing),
          cmocka_unit_test(a_shorter_context_is_red_unless_the_options_asked_for_it),
          cmocka_unit_test(a_larger_error_or_one_more_failure_never_improves_a_run),
          cmocka_unit_test(accepting_a_night_accepts_nothing_worse),
          cmocka_unit_test(an_error_that_the_host_shares_is_not_hidden_by_the_host))
