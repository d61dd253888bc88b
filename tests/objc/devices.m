// Device classes for the shim to hook, on top of the rehearsal's _MTLDevice.
//   devices ORDER [premessage]   initialises one class for each digit, then prints their answers
//   devices race                 initialises them all from eight threads
#include <objc/runtime.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

__attribute__((objc_root_class))
@interface _MTLDevice {
    Class isa;
}
- (void)initGPUFamilySupport;
- (BOOL)supportsFamily:(int64_t)family;
- (uint64_t)recommendedMaxWorkingSetSize;
@end

#define DEVICE(name, parent) @interface name : parent @end @implementation name
#define THREADGROUP(bytes) - (uint64_t)maxThreadgroupMemoryLength { return bytes; }

DEVICE(Inherits, _MTLDevice) THREADGROUP(32768) @end
DEVICE(Child, Inherits) @end
DEVICE(CallsSuper, Inherits)
- (BOOL)supportsFamily:(int64_t)family {
    return family == 5001 || [super supportsFamily:family];
}
@end
DEVICE(Larger, _MTLDevice) THREADGROUP(131072) @end
DEVICE(Incomplete, _MTLDevice) @end
DEVICE(Bystander, _MTLDevice) THREADGROUP(32768) @end

static const char *const names[] = {"Inherits", "Child", "CallsSuper", "Larger", "Incomplete", "Bystander"};
static id devices[6];
static pthread_barrier_t start;

static void *race(void *first) {
    pthread_barrier_wait(&start);
    for (size_t i = 0; i < 5; i++)
        [devices[((size_t)first + i) % 5] initGPUFamilySupport];
    return NULL;
}

int main(int argc, char **argv) {
    for (int i = 0; i < 6; i++) {
        devices[i] = class_createInstance(objc_getClass(names[i]), 0);
        if (argc > 2)
            [devices[i] supportsFamily:1];
    }
    if (strcmp(argv[1], "race") == 0) {
        pthread_t threads[8];
        pthread_barrier_init(&start, NULL, 8);
        for (size_t i = 0; i < 8; i++)
            pthread_create(&threads[i], NULL, race, (void *)i);
        for (size_t i = 0; i < 8; i++)
            pthread_join(threads[i], NULL);
    } else {
        for (const char *digit = argv[1]; *digit; digit++)
            [devices[*digit - '0'] initGPUFamilySupport];
    }
    for (int i = 0; i < 6; i++) {
        printf("%s", names[i]);
        for (int64_t family = -1; family < 6000; family++)
            if ([devices[i] supportsFamily:family] && ![devices[i] supportsFamily:family + 1])
                printf(" %d", (int)family);
        printf(" %llu %llu\n", i == 4 ? 0 : (unsigned long long)[devices[i] maxThreadgroupMemoryLength],
               (unsigned long long)[devices[i] recommendedMaxWorkingSetSize] >> 30);
    }
    return 0;
}
