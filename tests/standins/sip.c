// Linked into a shim for Linux, this drops the injection as macOS does with System Integrity Protection on:
// a system program starts again without it, and so its scripts and children have none either.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// glibc hands a constructor the program's arguments. This one runs before the shim's.
__attribute__((constructor(101))) static void drop_injection(int argc, char **argv) {
    (void)argc;
    char program[4096] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0 ||
        strncmp(program, "/usr/", strlen("/usr/")) != 0)
        return;
    unsetenv("LD_PRELOAD");
    execv(program, argv);
}
