// Memory with a scope. A function that takes an Arena returns memory owned by that arena, and
// arena_free releases all of it. Long loops give each pass an arena of its own.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

// A zeroed Arena is empty and ready to use.
typedef struct {
    struct Block *blocks;
    struct Cleanup *cleanups;
} Arena;

// The memory is zeroed. Running out of memory is the one fatal error.
__attribute__((returns_nonnull)) void *arena_alloc(Arena *a, size_t count, size_t size);
__attribute__((returns_nonnull)) void *must_malloc(size_t size);
// Calls release(object) when the arena is freed. The last call to be registered is the first to be made.
void arena_defer(Arena *a, void (*release)(void *), void *object);
void arena_free(Arena *a);

#define NEW(a, type, count) ((type *)arena_alloc(a, count, sizeof(type)))

// A growing array. A zeroed one is empty. PUSH may move the items, which invalidates pointers to them.
#define LIST(type)                                                                                           \
    struct {                                                                                                 \
        type *at;                                                                                            \
        size_t count, capacity;                                                                              \
    }

#define PUSH(a, list, ...)                                                                                   \
    ((list).at = list_reserve(a, (list).at, (list).count, &(list).capacity, sizeof(__typeof__(*(list).at))), \
     (list).at[(list).count] = (__VA_ARGS__), (list).count++)
#define EACH(item, list)                                                                                     \
    for (__typeof__((list).at + 0) item = (list).at; item && item < (list).at + (list).count; item++)
#define LAST(list) ((list).at[(list).count - 1])

__attribute__((returns_nonnull)) void *list_reserve(Arena *a, void *items, size_t count, size_t *capacity,
                                                    size_t size);

typedef LIST(double) Numbers;
