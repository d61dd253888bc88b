// What every unit test includes.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/file.h"

#include <math.h>
#include <stdio.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define assert_near(value, expected, within)                                                                 \
    do {                                                                                                     \
        double seen_ = (value);                                                                              \
        if (!(fabs(seen_ - (expected)) <= (within)))                                                         \
            fail_msg("%s is %.10g, not %.10g", #value, seen_, (double)(expected));                           \
    } while (0)
#define assert_is(value, expected) assert_near(value, expected, 0)
#define assert_unknown(value) assert_true(isnan(value))

static Arena test_arena;
static Arena *const arena = &test_arena;

#define RUN_TESTS(...)                                                                                       \
    int main(void) {                                                                                         \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                     \
        int failures = cmocka_run_group_tests(tests, NULL, NULL);                                            \
        arena_free(arena);                                                                                   \
        return failures;                                                                                     \
    }

static inline uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 11;
}

static inline double normal(uint64_t *seed) {
    double radius = sqrt(-2 * log(((double)next_random(seed) + 1) * 0x1p-53));
    return radius * cos(2 * M_PI * (double)next_random(seed) * 0x1p-53);
}
