#include "plan/shim.h"

#include <string.h>

const ShimProfile published_profile = {.family_max = 1009, .threadgroup_memory = 65536};

const char *profile_name(const ShimProfile *profile) {
    if (profile->working_set > 0)
        return "custom";
    if (profile->native && profile->threadgroup_memory == 0)
        return "native";
    return profile->family_max == published_profile.family_max &&
                   profile->threadgroup_memory == published_profile.threadgroup_memory
               ? "published"
               : "custom";
}

static const ShimDialect dialects[] = {
    {.prefix = "LUME_METAL_",
     .variables = {"LUME_METAL_APPLE_FAMILY_MAX", "LUME_METAL_MAX_THREADGROUP_MEMORY",
                   "LUME_METAL_RECOMMENDED_WORKING_SET_SIZE"}},
    {.prefix = "TART_METAL_",
     .variables = {"TART_METAL_APPLE_FAMILY_MAX", "TART_METAL_MAX_THREADGROUP_MEMORY",
                   "TART_METAL_RECOMMENDED_WORKING_SET_SIZE"}},
    {.prefix = "VEERTU_ANKA_GPU_",
     .may_be_silent = true,
     .variables = {"VEERTU_ANKA_GPU_APPLE_FAMILY_MAX", "VEERTU_ANKA_GPU_THREADGROUP_MEMORY_MIN",
                   "VEERTU_ANKA_GPU_WORKING_SET_MIN"}},
};
const ShimDialect *const own_dialect = &dialects[0];

const ShimDialect *shim_dialect(Bytes library) {
    for (size_t i = 1; i < COUNT(dialects); i++)
        if (memmem(library.data, library.size, dialects[i].prefix, strlen(dialects[i].prefix)))
            return &dialects[i];
    return own_dialect;
}

bool configures_a_shim(const char *name) {
    for (size_t i = 0; i < COUNT(dialects); i++)
        if (starts_with(name, dialects[i].prefix))
            return true;
    return false;
}

bool is_shim_variable(const char *name) {
    return configures_a_shim(name) ||
           among(name, "DYLD_INSERT_LIBRARIES LD_PRELOAD METALPROOF_SHIM_NO_INHERIT "
                       "METALPROOF_SHIM_LOG " INJECTION_FOR_CHILD);
}

bool is_unsafe_claim(double family, double threadgroup_memory) {
    return family >= 1010 && threadgroup_memory > 32768;
}
