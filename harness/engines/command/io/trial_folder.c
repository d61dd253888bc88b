#include "engines/command/io/trial_folder.h"

#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"
#include "engines/command/layout.h"
#include "engines/command/output.h"
#include "prepare/snapshot.h"

#include <string.h>

static const char *const script = "harness/engines/command/io/trial_folder.sh";

// What each trial on one machine finds in its folder.
typedef struct {
    Pairs copies; // each path in that folder, and the staged file that is copied there
    // NULL until lay_out has sent `copies` to the machine. Then it is the path of the program's copy,
    // relative to the trial's root, or "" if the program is not copied.
    const char *program;
} TrialInputs;

static TrialInputs *inputs_of(Arena *a, Holdings *held) {
    held->engines = held->engines ? held->engines : NEW(a, TrialInputs, 1);
    return held->engines;
}

const char *trial_folder_add(Arena *a, const Plan *plan, Holdings *held, const char *what, const Model *model,
                             Files files) {
    const FolderLayout *layout = command_layout(plan);
    TrialInputs *inputs = inputs_of(a, held);
    const char *copy_path = pair_value(layout->copy_paths, what);
    if (!copy_path) {
        // llama.cpp splits a path at commas and colons.
        const char *name = model->pin->folder ? base_name(model->path) : base_name(files.at->name);
        bool is_plain = layout->relative || made_of(name, "._-+@") || files.count > 1;
        copy_path = format(a, "../%s/%s", what, is_plain ? name : what);
    }
    // A destination that ends in "/" or "/./" tells trial_folder.sh that the source is a tar to unpack.
    bool is_packed = has_string(layout->packed, what);
    EACH (file, files) {
        const char *copy = is_packed && is_pack_of_folders(file->name) ? format(a, "%s/./", copy_path)
                           : is_packed && (is_pack(file->name) || !model->pin->folder)
                               ? format(a, "%s/", copy_path)
                           : model->pin->folder ? path_join(a, copy_path, file->name)
                                                : split_gguf_part(a, copy_path, (int)(file - files.at));
        PUSH(a, inputs->copies, (Pair){copy, file->path});
    }
    return layout->relative ? copy_path : format(a, "%s/work/%s", trial_root(a, held->machine), copy_path);
}

// Whether to run the program from a copy of its folder. That is done for the user's own programs, which may
// write files beside themselves. An installed program runs from where it is.
static bool runs_from_copy(const Plan *plan) {
    const char *program = plan->command.at[0];
    return contains(program, "/") && *program != '{' && !is_in_system_folder(program) &&
           !contains(program, ".app/");
}

// Whether some machine lacked the program, and was sent only the executable. If so, no arm is given the files
// beside the program, since the host could then do different work from the guest.
static bool was_sent_alone(const Staging *staging) {
    const Plan *plan = staging->setup->plan;
    EACH (arm, plan->arms)
        if (*plan->command.at[0] == '/' && !equal(arm_build(staging, arm)->program, plan->command.at[0]))
            return true;
    return false;
}

static bool lay_out(const Staging *staging, const RunMachine *machine, const char *program,
                    TrialInputs *inputs, Error *err) {
    Arena *a = staging->setup->arena;
    const Plan *plan = staging->setup->plan;
    const FolderLayout *layout = command_layout(plan);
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
    if (!target_run(a, &machine->target, script,
                    STRINGS("lay", machine->scratch, runs_from_copy(plan) ? program : "",
                            was_sent_alone(staging) ? "nothing" : "folder"),
                    path, &reply, err))
        return false;
    inputs->program = rest_of_line(a, reply.out);
    return true;
}

// Each arm has its own home folder. The host's runs without the tensor path get a separate one, so that they
// can't reuse results that the host cached with other kernels.
static const char *home_name(const Arm *arm, ProcessKind kind) {
    return kind == KIND_NO_TENSOR_PATH ? "host.twin" : arm->name;
}

bool trial_folder_enter(Arena *a, Staging *staging, const Arm *arm, const Process *process,
                        SupervisedSpec *spec, Error *err) {
    const FolderLayout *layout = command_layout(staging->setup->plan);
    RunMachine *machine = machine_named(staging->machines, arm->machine);
    Holdings *held = holdings_of(staging, machine);
    TrialInputs *inputs = inputs_of(staging->setup->arena, held);
    if (!inputs->program && !lay_out(staging, machine, spec->argv.at[0], inputs, err))
        return false;
    spec->root = trial_root(a, machine);
    spec->argv = copy_strings(a, spec->argv);
    if (*inputs->program)
        spec->argv.at[0] = path_join(a, spec->root, inputs->program);
    spec->home = layout->real_home ? NULL : path_join(a, spec->root, "own-home");
    spec->input = layout->input ? pair_value(held->files, layout->input) : NULL;
    Reply reply;
    return target_run(a, &machine->target, script,
                      STRINGS("enter", machine->scratch, spec->root, home_name(arm, process->kind)), NULL,
                      &reply, err);
}

static bool has_data(Bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        if (!strchr(" \t\r\n", bytes.data[i])) // strchr also matches NUL, so that counts as blank
            return true;
    return false;
}

bool trial_folder_leave(Arena *a, Staging *staging, const Arm *arm, const Supervised *ended, Process *process,
                        Error *err) {
    const RunMachine *machine = machine_named(staging->machines, arm->machine);
    Reply reply;
    // List up to one file more than the limit, so that the judge can tell when the limit was exceeded.
    if (!target_run(a, &machine->target, script,
                    STRINGS("leave", machine->scratch, trial_root(a, machine), home_name(arm, process->kind),
                            format(a, "%d", MAX_WRITTEN_FILES + 1)),
                    NULL, &reply, err))
        return false;
    Buffer list = {.arena = a};
    buffer_addf(&list, "%s %s stdout\n", sha256(a, ended->raw_out),
                has_data(ended->raw_out) ? "data" : "blank");
    buffer_add(&list, reply.out);
    process->written = buffer_text(&list);
    return true;
}
