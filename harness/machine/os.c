#include "machine/os.h"

const Os *os_named(const char *name) {
    static const Os *const all[] = {&os_macos, &os_linux};
    for (size_t i = 0; i < COUNT(all); i++)
        if (equal(name, all[i]->name) || equal(name, all[i]->uname))
            return all[i];
    return NULL;
}
