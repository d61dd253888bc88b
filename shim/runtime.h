// What differs between Apple's Objective-C runtime and GCC's, on which the shim is rehearsed.
#pragma once

#include <objc/runtime.h>
#include <stdlib.h>

#ifdef __APPLE__

#define INJECTION_VARIABLE "DYLD_INSERT_LIBRARIES"

static inline const char *process_name(void) {
    return getprogname();
}

static inline Method runtime_find_method(Class class, const char *name) {
    return class_getInstanceMethod(class, sel_registerName(name));
}

static inline void runtime_after_set(Class class) {
    (void)class;
}

#else

#include <errno.h>
#include <stdio.h>

#define INJECTION_VARIABLE "LD_PRELOAD"

static inline const char *process_name(void) {
    return program_invocation_short_name;
}

// A class never messaged shares one dispatch table with all such classes. Asking for an
// implementation gives it its own, so that a hook can't leak into the others.
static inline Method runtime_find_method(Class class, const char *name) {
    SEL selector = sel_registerName(name);
    Method method = class_getInstanceMethod(class, selector);
    if (method)
        class_getMethodImplementation(class, selector);
    return method;
}

// Subclasses keep the old code until their tables are rebuilt, which adding a method forces.
static inline void runtime_after_set(Class class) {
    static unsigned serial;
    char name[48];
    snprintf(name, sizeof name, "metalproofRebuildTables%u", serial++);
    class_addMethod(class, sel_registerName(name), (IMP)(void (*)(void))abort, "v@:");
}

#endif
