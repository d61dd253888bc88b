#include "engines/command/io/trial_folder.h"

#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/withheld.h"
#include "engines/command/layout.h"
#include "engines/command/output.h"
#include "store/private.h"

#include <string.h>

static const char *const script = "harness/engines/command/io/trial_folder.sh";

// What each trial on one machine finds in its folder.
typedef struct {
    Pairs copies;     // each path in that folder, and the staged file that is copied there
    bool is_laid_out; // the machine has been sent this list
} TrialInputs;

static TrialInputs *inputs_of(Arena *a, MachineStock *stock) {
    stock->engines = stock->engines ? stock->engines : NEW(a, TrialInputs, 1);
    return stock->engines;
}

const char *trial_folder_add(Arena *a, const Plan *plan, MachineStock *stock, const char *what,
                             const Model *model, Files files) {
    const FolderLayout *layout = command_layout(plan);
    TrialInputs *inputs = inputs_of(a, stock);
    const char *copy_path = pair_value(layout->copy_paths, what);
    if (!copy_path) {
        // llama.cpp splits a path at commas and colons.
        const char *name = base_name(model->path);
        bool is_plain = layout->relative || made_of(name, "._-+@") || files.count > 1;
        copy_path = format(a, "../%s/%s", what, is_plain ? name : what);
    }
    EACH (file, files) {
        const char *copy = has_string(layout->packed, what) ? format(a, "%s/", copy_path)
                           : model->pin->folder             ? path_join(a, copy_path, file->name)
                                                : split_gguf_part(a, copy_path, (int)(file - files.at));
        PUSH(a, inputs->copies, (Pair){copy, file->path});
    }
    return layout->relative ? copy_path : format(a, "%s/work/%s", trial_root(a, stock->machine), copy_path);
}

static bool lay_out(Arena *a, const RunMachine *machine, const TrialInputs *inputs,
                    const FolderLayout *layout, Error *err) {
    Buffer lines = {.arena = a};
    EACH (input, inputs->copies)
        buffer_addf(&lines, "%s\t%s\n", input->key, input->value);
    EACH (folder, layout->folders)
        buffer_addf(&lines, "%s\n", *folder);
    const char *temporary;
    Reply reply;
    if (!make_temporary_folder(a, &temporary, err))
        return false;
    const char *path = path_join(a, temporary, "layout");
    if (!write_file(path, buffer_bytes(&lines), err))
        return false;
    return target_run(a, &machine->target, script, STRINGS("lay", machine->scratch), path, &reply, err);
}

// A counterpart computes otherwise than the host, so it must not find the host's caches.
static const char *home_name(const Arm *arm, ProcessKind kind) {
    return kind == KIND_NO_TENSOR_PATH ? "host.twin" : arm->name;
}

bool trial_folder_enter(Arena *a, Staging *staging, const Arm *arm, const Process *process,
                        SupervisedSpec *spec, Error *err) {
    const FolderLayout *layout = command_layout(staging->setup->plan);
    RunMachine *machine = machine_named(staging->machines, arm->machine);
    MachineStock *stock = stock_of(staging, machine);
    TrialInputs *inputs = inputs_of(staging->setup->arena, stock);
    if (!inputs->is_laid_out && !lay_out(a, machine, inputs, layout, err))
        return false;
    inputs->is_laid_out = true;
    spec->root = trial_root(a, machine);
    spec->home = layout->real_home ? NULL : path_join(a, spec->root, "own-home");
    spec->input = layout->input ? pair_value(stock->files, layout->input) : NULL;
    Reply reply;
    return target_run(a, &machine->target, script,
                      STRINGS("enter", machine->scratch, spec->root, home_name(arm, process->kind)), NULL,
                      &reply, err);
}

static bool has_data(Bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        if (!strchr(" \t\r\n", bytes.data[i])) // which finds a NUL too
            return true;
    return false;
}

bool trial_folder_leave(Arena *a, Staging *staging, const Arm *arm, const Supervised *ended, Process *process,
                        Error *err) {
    const RunMachine *machine = machine_named(staging->machines, arm->machine);
    Reply reply;
    // One file past the limit shows the judge that there were too many.
    if (!target_run(a, &machine->target, script,
                    STRINGS("leave", machine->scratch, trial_root(a, machine), home_name(arm, process->kind),
                            format(a, "%d", MAX_WRITTEN_FILES + 1)),
                    NULL, &reply, err))
        return false;
    Buffer list = {.arena = a};
    buffer_addf(&list, "%s %s stdout\n", sha256(a, ended->raw_out),
                has_data(ended->raw_out) ? "data" : "blank");
    Strings lines = split(a, reply.out, '\n');
    EACH (line, lines) {
        // Two names that are withheld must still be two, and each the same in every process.
        const char *shown = without_withheld(a, *line),
                   *name = or_else(text_after(text_after(*line, " "), " "), "");
        buffer_add(&list, shown);
        buffer_add(&list,
                   equal(shown, *line)
                       ? "\n"
                       : format(a, " (%.8s)\n", private_digest_in_cache(a, staging->setup->cache, name)));
    }
    process->written = buffer_text(&list);
    return true;
}
