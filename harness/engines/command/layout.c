#include "engines/command/layout.h"

#include "base/path.h"

#include <string.h>

bool is_path_in_trial(const char *path) {
    bool beside = starts_with(path, "../");
    path += beside ? strlen("../") : 0;
    while (!beside && starts_with(path, "./"))
        path += strlen("./");
    return stays_inside(path) || (!beside && equal(path, "."));
}

void layout_read(JsonReader *r, const Plan *plan, FolderLayout *layout) {
    layout->relative = json_bool(r, plan->source, "verbatim", false);
    layout->copy_paths = json_pairs(r, plan->source, "places");
    layout->folders = json_strings(r, plan->source, "folders");
    layout->packed = json_strings(r, plan->source, "packed");
    layout->input = json_string(r, plan->source, "stdin", NULL);
    layout->real_home = json_bool(r, plan->source, "real_home", false);
    layout->unpinned = json_strings(r, plan->source, "unpinned");
    if (layout->input && !pair_value(plan->files, layout->input))
        json_fail(r, member(plan->source, "stdin"), "\"stdin\" names a placeholder of \"files\"");
    EACH (copy_path, layout->copy_paths)
        if (!pair_value(plan->files, copy_path->key) || !is_path_in_trial(copy_path->value))
            json_fail(
                r, member(plan->source, "places"),
                "\"places\" maps a placeholder of \"files\" to a relative path, such as data/input.bin");
    EACH (folder, layout->folders)
        if (!is_path_in_trial(*folder))
            json_fail(r, member(plan->source, "folders"),
                      "\"folders\" lists relative paths, such as out/images");
}

const FolderLayout *command_layout(const Plan *plan) {
    return plan->settings;
}

bool layout_has_path(Arena *a, const Plan *plan, const char *text) {
    const FolderLayout *layout = command_layout(plan);
    bool is_there = equal(text, plan->command.at[0]);
    EACH (path, layout->copy_paths)
        is_there |= equal(text, path->value) || starts_with(text, format(a, "%s/", path->value));
    EACH (folder, layout->folders)
        is_there |= starts_with(text, format(a, "%s/", *folder));
    return is_there;
}

bool is_in_system_folder(const char *path) {
    Strings folders = STRINGS("/bin", "/sbin", "/usr", "/opt/homebrew", "/System", "/Library",
                              "/Applications", "/etc", "/dev", "/proc", "/sys");
    EACH (folder, folders)
        if (starts_with(path, *folder) && strchr("/", path[strlen(*folder)])) // also matches the final NUL
            return true;
    return equal(path, "/");
}
