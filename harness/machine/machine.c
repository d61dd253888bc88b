#include "machine/machine.h"

#include "base/json_write.h"
#include "base/phrase.h"

#include <math.h>

#define TEXT_FIELDS(X)                                                                                       \
    X(name)                                                                                                  \
    X(os)                                                                                                    \
    X(os_version)                                                                                            \
    X(os_build)                                                                                              \
    X(chip) X(hardware) X(core_tiers) X(sip) X(preference) X(console) X(manager) X(manager_version) X(image)
#define NUMBER_FIELDS(X) X(cores) X(gpu_cores) X(memory_bytes) X(priority)

Machine machine_unknown(const char *name) {
    return (Machine){.name = name,
                     .cores = NAN,
                     .gpu_cores = NAN,
                     .memory_bytes = NAN,
                     .is_vm = NAN,
                     .up_seconds = NAN,
                     .priority = NAN};
}

Machine machine_read(JsonReader *r, const Json *object) {
    Machine machine = {.is_vm = NAN};
    if (member(object, "vm"))
        machine.is_vm = json_bool(r, object, "vm", false);
#define READ_TEXT(field) machine.field = json_string(r, object, #field, NULL);
#define READ_NUMBER(field) machine.field = json_number(r, object, #field, -1e18, 1e18, NAN);
    TEXT_FIELDS(READ_TEXT)
    NUMBER_FIELDS(READ_NUMBER)
    if (!machine.name)
        json_fail(r, object, "a machine needs a \"name\"");
    return machine;
}

void machine_put(Json *parent, const Machine *machine) {
    Json *object = put_object(parent, NULL);
#define PUT_TEXT(field) put_text(object, #field, machine->field);
#define PUT_NUMBER(field) put_number(object, #field, machine->field);
    TEXT_FIELDS(PUT_TEXT)
    NUMBER_FIELDS(PUT_NUMBER)
    if (isnan(machine->is_vm))
        put_text(object, "vm", NULL);
    else
        put_bool(object, "vm", machine->is_vm > 0);
}

const char *bare_chip(Arena *a, const char *chip) {
    return chip && *chip ? replace_all(a, chip, " (Virtual)", "") : NULL;
}

const char *machine_system(Arena *a, const Machine *machine) {
    if (!machine || !machine->os_version)
        return NULL;
    return format(a, "%s %s (%s)", or_else(machine->os, "?"), machine->os_version,
                  or_else(machine->os_build, "?"));
}

const char *machine_size(Arena *a, const Machine *machine) {
    if (!machine || isnan(machine->cores))
        return NULL;
    return format(a, "%.0f cores, %s", machine->cores, human_size(a, machine->memory_bytes));
}
