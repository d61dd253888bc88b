// The other half is trial_folder.sh.
#include "collect/trial_folder.h"

#include "base/sha256.h"
#include "engine/engine.h"

#include <string.h>

static const char *const script = "harness/collect/trial_folder.sh";

static bool lay_out(Arena *a, const Placement *placement, const FolderLayout *layout, Error *err) {
    const RunMachine *machine = placement->machine;
    Buffer lines = {.arena = a};
    EACH (input, placement->inputs)
        addf(&lines, "%s\t%s\n", input->key, input->value);
    EACH (folder, layout->folders)
        addf(&lines, "%s\n", *folder);
    const char *temporary;
    Reply reply;
    if (!make_temporary_folder(a, &temporary, err))
        return false;
    const char *path = path_join(a, temporary, "layout");
    if (!write_file(path, buffer_bytes(&lines), err))
        return false;
    return target_run(a, &machine->target, script, STRINGS("lay", machine->scratch), path, &reply, err);
}

bool trial_folder_restore(Arena *a, Staging *staging, RunMachine *machine, const char **folder, Error *err) {
    const Plan *plan = staging->setup->plan;
    Placement *placement = placement_on(staging, machine);
    if (!placement->is_laid_out && !lay_out(a, placement, engine_of(plan)->folder_layout(plan), err))
        return false;
    placement->is_laid_out = true;
    *folder = trial_folder_path(a, machine);
    Reply reply;
    return target_run(a, &machine->target, script, STRINGS("restore", machine->scratch), NULL, &reply, err);
}

static bool has_data(Bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        if (!strchr(" \t\r\n", bytes.data[i])) // which finds a NUL too
            return true;
    return false;
}

bool trial_folder_results(Arena *a, const RunMachine *machine, Bytes stdout_bytes, const char **written,
                          Error *err) {
    Reply reply;
    // One file past the limit shows the judge that there were too many.
    if (!target_run(a, &machine->target, script,
                    STRINGS("written", machine->scratch, format(a, "%d", MAX_WRITTEN_FILES + 1)), NULL,
                    &reply, err))
        return false;
    *written = format(a, "%s %s stdout\n%s", sha256(a, stdout_bytes),
                      has_data(stdout_bytes) ? "data" : "blank", reply.out);
    return true;
}
