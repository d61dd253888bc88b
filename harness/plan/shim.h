// The capabilities that a shim is asked to claim, and the environment variables that configure each known
// shim.
#pragma once

#include "base/text.h"

// The Apple families that a shim may be asked for.
#define FIRST_FAMILY 1001
#define LAST_FAMILY 1020

typedef struct {
    bool native; // claim the chip's own family; `family_max` is then 0 until the chip is known
    int family_max;
    double threadgroup_memory, working_set; // in bytes; 0 keeps the device's own value
} ShimProfile;

// The profile that Cua published, Apple9 and 64 KiB. It is also the shim's own default.
extern const ShimProfile published_profile;

// "published", "native" or "custom".
const char *profile_name(const ShimProfile *profile);

typedef enum { SETTING_FAMILY, SETTING_THREADGROUP, SETTING_WORKING_SET, SETTING_COUNT } ShimSetting;

typedef struct {
    const char *prefix;
    const char *variables[SETTING_COUNT];
    bool may_be_silent; // this shim may print no status line, since its maker documents none
} ShimDialect;

// The variable names that our shim shares with Cua's.
extern const ShimDialect *const own_dialect;

// Recognises a shim by the variable names in its binary. Returns own_dialect if the binary has no other
// shim's names.
const ShimDialect *shim_dialect(Bytes library);
// Whether the variable injects or configures any known shim.
bool is_shim_variable(const char *name);
// Whether the variable tells any known shim what to claim.
bool configures_a_shim(const char *name);
// Newer llama.cpp picks attention kernels for Apple10 that need over 32 KiB of threadgroup memory, and falls
// back only if the device reports less. Returns true for a claim that would defeat that guard.
bool is_unsafe_claim(double family, double threadgroup_memory);

// When one of our scripts starts the program, the script itself must not load the shim. So the injection is
// passed in this variable, as NAME=VALUE, and the script exports it only for the program.
#define INJECTION_FOR_CHILD "METALPROOF_INJECTION"
