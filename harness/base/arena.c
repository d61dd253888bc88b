// One malloc for each allocation, so that the sanitizers see every boundary.
#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Block {
    struct Block *next;
    max_align_t data[];
};

struct Cleanup {
    struct Cleanup *next;
    void (*release)(void *);
    void *object;
};

void *must_malloc(size_t size) {
    void *memory = malloc(size);
    if (!memory) {
        fputs("metalproof: out of memory\n", stderr);
        exit(3);
    }
    return memory;
}

void *arena_alloc(Arena *a, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        bytes = SIZE_MAX / 4; // more than malloc can give
    struct Block *block = must_malloc(sizeof *block + bytes);
    block->next = a->blocks;
    a->blocks = block;
    return memset(block->data, 0, bytes);
}

void arena_defer(Arena *a, void (*release)(void *), void *object) {
    struct Cleanup *cleanup = NEW(a, struct Cleanup, 1);
    *cleanup = (struct Cleanup){a->cleanups, release, object};
    a->cleanups = cleanup;
}

void arena_free(Arena *a) {
    for (struct Cleanup *cleanup = a->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->object);
    while (a->blocks) {
        struct Block *next = a->blocks->next;
        free(a->blocks);
        a->blocks = next;
    }
    a->cleanups = NULL;
}

void *list_reserve(Arena *a, void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *grown = arena_alloc(a, *capacity, size);
    return items ? memcpy(grown, items, count * size) : grown;
}
