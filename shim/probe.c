// Prints what the default Metal device claims: metalproof-probe [FAMILY] [--families]
#include <objc/message.h>
#include <objc/runtime.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

id MTLCreateSystemDefaultDevice(void);

typedef void (*Function)(void);

#ifdef __APPLE__
#define SENDER(type, object, selector) ((type)(Function)objc_msgSend)
#else
#define SENDER(type, object, selector) ((type)(Function)objc_msg_lookup(object, selector))
#endif

static void *ask_pointer(id object, const char *name) {
    SEL selector = sel_registerName(name);
    return SENDER(void *(*)(id, SEL), object, selector)(object, selector);
}

static uint64_t ask_size(id object, const char *name) {
    SEL selector = sel_registerName(name);
    return SENDER(uint64_t(*)(id, SEL), object, selector)(object, selector);
}

static bool supports(id device, int64_t family) {
    SEL selector = sel_registerName("supportsFamily:");
    return SENDER(BOOL(*)(id, SEL, int64_t), device, selector)(device, selector, family);
}

// 0 when the device has no family of that series.
static int highest_family(id device, int first) {
    for (int family = first + 30; family >= first; family--)
        if (supports(device, family))
            return family;
    return 0;
}

int main(int argc, char **argv) {
    long family = 1009;
    bool all_families = false;
    for (int i = 1; i < argc; i++) {
        size_t digits = strspn(argv[i], "0123456789");
        if (strcmp(argv[i], "--families") == 0) {
            all_families = true;
        } else if (digits > 0 && digits <= 9 && argv[i][digits] == '\0') {
            family = strtol(argv[i], NULL, 10);
        } else {
            fprintf(stderr, "usage: metalproof-probe [FAMILY] [--families]    (FAMILY such as 1009)\n");
            return 2;
        }
    }

    id device = MTLCreateSystemDefaultDevice();
    if (!device) {
        fprintf(stderr, "metalproof-probe: no Metal device; log in at the machine's console and retry\n");
        return 1;
    }
    printf("device=%s\n", (const char *)ask_pointer(ask_pointer(device, "name"), "UTF8String"));
    printf("family=%ld\n", family);
    printf("supports_family=%s\n", supports(device, family) ? "true" : "false");
    printf("max_threadgroup_memory=%llu\n",
           (unsigned long long)ask_size(device, "maxThreadgroupMemoryLength"));
    if (all_families) {
        printf("apple_family=%d\n", highest_family(device, 1001));
        printf("common_family=%d\n", highest_family(device, 3001));
        printf("metal_family=%d\n", highest_family(device, 5001));
    }
    return 0;
}
