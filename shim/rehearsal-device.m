// A stand-in for Metal, so that Linux can load the real shim and probe. It answers as a stock
// guest does, under a name that no check takes for a GPU, and computes nothing.
#include <objc/runtime.h>
#include <stdint.h>

__attribute__((objc_root_class))
@interface _MTLDevice {
    Class isa;
}
@end

@implementation _MTLDevice
- (void)initGPUFamilySupport {
}
- (BOOL)supportsFamily:(int64_t)family {
    return (family >= 1001 && family <= 1005) || (family >= 3001 && family <= 3003);
}
- (uint64_t)recommendedMaxWorkingSetSize {
    return UINT64_C(1) << 30;
}
@end

@interface RehearsalDevice : _MTLDevice
@end

@implementation RehearsalDevice
- (uint64_t)maxThreadgroupMemoryLength {
    return 32768;
}
// The device doubles as its own name string, which spares a Foundation.
- (id)name {
    return self;
}
- (const char *)UTF8String {
    return "Rehearsal stand-in (no GPU)";
}
@end

id MTLCreateSystemDefaultDevice(void) {
    RehearsalDevice *device = class_createInstance(objc_getClass("RehearsalDevice"), 0);
    [device initGPUFamilySupport];
    return device;
}
