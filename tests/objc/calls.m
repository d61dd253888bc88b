// What supportsFamily: costs: calls COUNT
// Prints nanoseconds a call for a family that the shim claims and for one that it passes on, the
// locks and allocations during those calls, and the locks while the device was made.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <objc/runtime.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

@protocol Device
- (BOOL)supportsFamily:(int64_t)family;
@end
id<Device> MTLCreateSystemDefaultDevice(void);
void *__libc_malloc(size_t size);

static volatile long locks, allocations;

void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    locks++;
    return ((int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_lock"))(mutex);
}

static double nanoseconds(id<Device> device, int64_t family, long count) {
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    for (long i = 0; i < count; i++)
        [device supportsFamily:family];
    clock_gettime(CLOCK_MONOTONIC, &to);
    return (1e9 * (to.tv_sec - from.tv_sec) + (to.tv_nsec - from.tv_nsec)) / count;
}

int main(int argc, char **argv) {
    locks = 0;
    id<Device> device = MTLCreateSystemDefaultDevice();
    [device supportsFamily:1];
    long at_set_up = locks;
    locks = allocations = 0;
    double claimed = nanoseconds(device, 1009, atol(argv[1])), passed_on = nanoseconds(device, 3001, atol(argv[1]));
    printf("%.3f %.3f %ld %ld %ld\n", claimed, passed_on, locks, allocations, at_set_up);
    return 0;
}
