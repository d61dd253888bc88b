// Raises what a Metal device claims, inside one process, and does nothing else.
//
// At load we hook -[_MTLDevice initGPUFamilySupport]. When a device calls it, its concrete class is
// known, and that class gets three overrides: supportsFamily:, maxThreadgroupMemoryLength and, if
// asked, recommendedMaxWorkingSetSize. A class gets all of them or none. Every outcome is one line
// on stderr, or in the file that METALPROOF_SHIM_LOG names.
// The technique is Cua's finding; docs/shim.md has the settings.
#include "runtime.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_APPLE_FAMILY = 1001, LAST_APPLE_FAMILY = 1020, MAX_CLASSES = 8 };
enum { FAMILY, THREADGROUP, WORKING_SET, METHODS };

typedef BOOL (*FamilyMethod)(id, SEL, int64_t);
typedef uint64_t (*SizeMethod)(id, SEL);
// The initialiser is private and its result type unknown, so its result register is passed on.
typedef void *(*InitMethod)(id, SEL);
// The one function type that converts to any other without a warning.
typedef void (*Function)(void);

// Written at load, before any hook exists, and only read afterwards.
static uint64_t family_max;
static uint64_t threadgroup_memory = 65536;
static uint64_t working_set;
static InitMethod original_init;
static char log_path[1024];

// A slot is filled under the lock before its hooks go live, and never changes again.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t slots_used;
static struct {
    Class device;
    Function original[METHODS];
} slots[MAX_CLASSES];

__attribute__((format(printf, 1, 2))) static void say(const char *format, ...) {
    char line[512];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    // Whoever names a file wants the streams left alone, even if that file can't be opened.
    FILE *log = log_path[0] ? fopen(log_path, "a") : stderr;
    if (!log)
        return;
    fprintf(log, "[MetalproofShim] %s\n", line);
    if (log != stderr)
        fclose(log);
}

static uint64_t at_least(uint64_t floor, uint64_t value) {
    return value > floor ? value : floor;
}

// Each class has its own functions. Finding the original by the receiver's class would go wrong
// when a subclass of a hooked class calls super.
#define DEFINE_HOOKS(n)                                                                                      \
    static BOOL family_##n(id self, SEL name, int64_t family) {                                              \
        if (family >= FIRST_APPLE_FAMILY && family <= (int64_t)family_max)                                   \
            return 1;                                                                                        \
        return ((FamilyMethod)slots[n].original[FAMILY])(self, name, family) != 0;                           \
    }                                                                                                        \
    static uint64_t threadgroup_##n(id self, SEL name) {                                                     \
        return at_least(threadgroup_memory, ((SizeMethod)slots[n].original[THREADGROUP])(self, name));       \
    }                                                                                                        \
    static uint64_t working_set_##n(id self, SEL name) {                                                     \
        return at_least(working_set, ((SizeMethod)slots[n].original[WORKING_SET])(self, name));              \
    }
#define HOOKS(n)                                                                                             \
    { (Function) family_##n, (Function)threadgroup_##n, (Function)working_set_##n }

DEFINE_HOOKS(0)
DEFINE_HOOKS(1)
DEFINE_HOOKS(2)
DEFINE_HOOKS(3)
DEFINE_HOOKS(4)
DEFINE_HOOKS(5)
DEFINE_HOOKS(6)
DEFINE_HOOKS(7)

static const Function hooks[MAX_CLASSES][METHODS] = {HOOKS(0), HOOKS(1), HOOKS(2), HOOKS(3),
                                                     HOOKS(4), HOOKS(5), HOOKS(6), HOOKS(7)};

// Adding comes first: setting an inherited method would change the ancestor, and so its siblings.
static void override(Class class, Method method, Function hook) {
    if (!class_addMethod(class, method_getName(method), (IMP)hook, method_getTypeEncoding(method))) {
        method_setImplementation(method, (IMP)hook);
        runtime_after_set(class);
    }
}

static void hook_device_class(Class device) {
    static const char *const names[METHODS] = {"supportsFamily:", "maxThreadgroupMemoryLength",
                                               "recommendedMaxWorkingSetSize"};
    const size_t wanted = working_set ? METHODS : WORKING_SET;
    Method methods[METHODS] = {0};

    // Look-up can run the class's own code, so it happens outside the lock.
    for (size_t i = 0; i < wanted; i++) {
        methods[i] = runtime_find_method(device, names[i]);
        if (!methods[i]) {
            say("Staying stock in %s: %s has no %s", process_name(), class_getName(device), names[i]);
            return;
        }
    }

    pthread_mutex_lock(&lock);
    size_t slot = 0;
    while (slot < slots_used && slots[slot].device != device)
        slot++;
    if (slot == MAX_CLASSES) {
        say("Staying stock in %s: %s is past the limit of %d device classes", process_name(),
            class_getName(device), MAX_CLASSES);
    } else if (slot == slots_used) {
        slots[slots_used++].device = device;
        for (size_t i = 0; i < wanted; i++)
            slots[slot].original[i] = (Function)method_getImplementation(methods[i]);
        for (size_t i = 0; i < wanted; i++)
            override(device, methods[i], hooks[slot][i]);
        if (slot == 0)
            say("Enabled for %s (appleFamilyMax=%llu maxThreadgroupMemory=%llu)", process_name(),
                (unsigned long long)family_max, (unsigned long long)threadgroup_memory);
    }
    pthread_mutex_unlock(&lock);
}

static void *init_hook(id self, SEL name) {
    hook_device_class(object_getClass(self));
    return original_init(self, name);
}

// Plain decimal only: a sign, a space or a leading zero means different things to different parsers.
static bool read_setting(const char *name, uint64_t low, uint64_t high, uint64_t *value) {
    const char *text = getenv(name);
    if (!text)
        return true;
    size_t digits = strspn(text, "0123456789");
    bool plain = digits > 0 && digits <= 18 && text[digits] == '\0' && (text[0] != '0' || digits == 1);
    uint64_t number = plain ? strtoull(text, NULL, 10) : 0;
    if (!plain || number < low || number > high) {
        say("Staying stock in %s: %s must be a decimal number from %llu to %llu", process_name(), name,
            (unsigned long long)low, (unsigned long long)high);
        return false;
    }
    *value = number;
    return true;
}

static bool read_settings(void) {
    const char *ceiling = getenv("LUME_METAL_APPLE_FAMILY_MAX");
    if (!ceiling || strcmp(ceiling, "0") == 0) {
        say("Staying stock in %s: LUME_METAL_APPLE_FAMILY_MAX is unset or 0", process_name());
        return false;
    }
    return read_setting("LUME_METAL_APPLE_FAMILY_MAX", FIRST_APPLE_FAMILY, LAST_APPLE_FAMILY, &family_max) &&
           read_setting("LUME_METAL_MAX_THREADGROUP_MEMORY", 0, UINT64_C(1) << 20, &threadgroup_memory) &&
           read_setting("LUME_METAL_RECOMMENDED_WORKING_SET_SIZE", 0, UINT64_C(1) << 42, &working_set);
}

__attribute__((constructor)) static void load(void) {
    const char *log = getenv("METALPROOF_SHIM_LOG");
    snprintf(log_path, sizeof log_path, "%s", log ? log : "");
    say("Loaded into %s", process_name());

    // For a program whose children must not get the shim.
    uint64_t leave_children_alone = 0;
    if (!read_setting("METALPROOF_SHIM_NO_INHERIT", 0, 1, &leave_children_alone))
        return;
    if (leave_children_alone)
        unsetenv(INJECTION_VARIABLE);
    if (!read_settings())
        return;

    Class base = (Class)objc_getClass("_MTLDevice");
    Method init = base ? runtime_find_method(base, "initGPUFamilySupport") : NULL;
    if (!init) {
        say("Staying stock in %s: this Metal has no %s", process_name(),
            base ? "-[_MTLDevice initGPUFamilySupport]" : "class _MTLDevice");
        return;
    }
    original_init = (InitMethod)(Function)method_getImplementation(init);
    override(base, init, (Function)init_hook);
}
