// What a shim is asked to claim, and the variables by which each known shim is told.
#pragma once

#include "base/text.h"

// The Apple families that a shim may be asked for.
#define FIRST_FAMILY 1001
#define LAST_FAMILY 1020

typedef struct {
    bool native; // the chip's own family, which is 0 below until the chip is known
    int family_max;
    double threadgroup_memory, working_set; // in bytes; 0 leaves either alone
} ShimProfile;

// Cua's, which is also the shim's own default: Apple9 and 64 KiB.
extern const ShimProfile published_profile;

// "published", "native" or "custom".
const char *profile_name(const ShimProfile *profile);

typedef enum { SETTING_FAMILY, SETTING_THREADGROUP, SETTING_WORKING_SET, SETTING_COUNT } ShimSetting;

typedef struct {
    const char *prefix;
    const char *variables[SETTING_COUNT];
    bool may_be_silent; // its maker documents no status line, so some version may print none
} ShimDialect;

// Ours and Cua's.
extern const ShimDialect *const own_dialect;

// The dialect whose names the library holds.
const ShimDialect *shim_dialect(Bytes library);
// Whether the variable injects or sets any known shim.
bool is_shim_variable(const char *name);
// Newer llama.cpp picks attention kernels for Apple10 that need over 32 KiB of threadgroup memory,
// and falls back only if the device admits to less. This claim would defeat that guard.
bool is_unsafe_claim(double family, double threadgroup_memory);

// Carries the injection, as NAME=VALUE, past a script of ours to the program that it starts.
#define INJECTION_FOR_CHILD "METALPROOF_INJECTION"
