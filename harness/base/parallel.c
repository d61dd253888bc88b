#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_THREADS = 4 };

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*work)(void *, size_t);
    void *context;
} Loop;

static void *take_turns(void *argument) {
    Loop *loop = argument;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->work(loop->context, index);
    return NULL;
}

void for_each_in_parallel(size_t count, void (*work)(void *context, size_t index), void *context) {
    Loop loop = {.count = count, .work = work, .context = context};
    pthread_t helpers[MAX_THREADS];
    size_t started = 0;
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    while (started + 1 < MAX_THREADS && started + 1 < count && (long)started + 1 < cores &&
           pthread_create(&helpers[started], NULL, take_turns, &loop) == 0)
        started++;
    take_turns(&loop);
    while (started)
        pthread_join(helpers[--started], NULL);
}
