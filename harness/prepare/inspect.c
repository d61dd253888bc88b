#include "prepare/inspect.h"

#include "base/path.h"
#include "base/shell.h"

#include <stdlib.h>
#include <string.h>

// The flags of a code signature that keep dyld from inserting a library.
enum { CODE_RESTRICTED = 0x800, CODE_LIBRARY_VALIDATION = 0x2000, CODE_HARDENED = 0x10000 };

static bool is_intel(Arena *a, const char *inspected) {
    const char *header = join(a, split(a, rest_of_line(a, section(a, inspected, "header")), ' '), "");
    return equal(header, "cffaedfe07000001");
}

static bool is_quarantined(Arena *a, const char *inspected) {
    const char *value = rest_of_line(a, section(a, inspected, "quarantine"));
    return value && strspn(value, "0123456789abcdef") == 4 && value[4] == ';';
}

static bool refuses_injection(Arena *a, const char *inspected) {
    const char *digits = text_after(section(a, inspected, "codesign"), "flags=0x"),
               *entitlements = section(a, inspected, "entitlements");
    unsigned long flags = digits ? strtoul(digits, NULL, 16) : 0;
    bool entitled = contains(entitlements, "allow-dyld-environment-variables") &&
                    contains(entitlements, "disable-library-validation");
    return (flags & (CODE_RESTRICTED | CODE_LIBRARY_VALIDATION)) || ((flags & CODE_HARDENED) && !entitled);
}

bool inspect_program(Preflight *p, const Target *holder, const RunMachine *machine, const char *path,
                     Error *err) {
    Arena *a = p->arena;
    Reply reply;
    if (machine->os != &os_macos)
        return true;
    if (!machine_step(a, holder, STRINGS("inspect", path), &reply, err))
        return false;
    PUSH(a, p->raw, (Pair){format(a, "program for the %s", machine->name), reply.out});
    const char *label = format(a, "%s %s", machine->name, base_name(path));
    bool guest = machine->role == MACHINE_GUEST;
    if (is_intel(a, reply.out))
        advise(p, BLOCKER, label, "use an arm64 build; without --llama the pinned one is fetched",
               "%s is an Intel build, which finds no GPU on Apple silicon", path);
    else if (is_quarantined(a, reply.out))
        advise(p, BLOCKER, label,
               format(a, "xattr -dr com.apple.quarantine %s", shell_quoted(a, parent_of(a, path))),
               "%s is quarantined", path);
    else if (guest && refuses_injection(a, reply.out))
        advise(p, SHIM_FAULT, label,
               format(a, "use Homebrew's build or your own, or sign it again: codesign --force --sign - %s",
                      shell_quoted(a, path)),
               "%s is hardened, so dyld will not load the shim into it", path);
    else
        advise(p, FINE, label, NULL, "not an Intel build, not quarantined%s", guest ? ", not hardened" : "");
    return true;
}

const char *fetch_command(const Setup *setup, const char *name) {
    Strings words = STRINGS("metalproof", "models", "fetch", name, "--lock", setup->request->lock);
    words.count -= setup->request->lock ? 0 : 2;
    return shell_line(setup->arena, words);
}
