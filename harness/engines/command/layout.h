// The files and folders that a command is given when a trial starts. A layout belongs to the plan's arena.
#pragma once

#include "plan/plan.h"

// Paths are relative to the trial's working folder.
typedef struct {
    Pairs copy_paths;  // where the copy of each of the plan's files lies, if not in ../KEY
    Strings folders;   // made empty, for the command's output
    Strings packed;    // those of the plan's files that are a tar of a folder, and are unpacked
    Strings unpinned;  // paths that the command is given as they are, with no copy
    const char *input; // the file that is its stdin; or NULL
    bool real_home;    // use the machine's real home folder, instead of a fresh one for each arm
    // The plan was typed as a command line. The program then gets relative paths, which are the same in every
    // arm, and a placeholder counts only as a whole word or as all that follows its "=".
    bool relative;
} FolderLayout;

void layout_read(JsonReader *r, const Plan *plan, FolderLayout *layout);
const FolderLayout *command_layout(const Plan *plan);

// Whether the relative path is in the trial's working folder, or in a folder beside it.
bool is_path_in_trial(const char *path);
// Whether the path is one that every machine has for itself, such as /usr/bin. Nothing there is copied.
bool is_in_system_folder(const char *path);
// Whether the text is the plan's program, or a path at or below one of the layout's copies, or below one of
// its folders.
bool layout_has_path(Arena *a, const Plan *plan, const char *text);
