// Listing all the files below a folder. Returned values belong to the arena.
#pragma once

#include "base/error.h"

#include <sys/stat.h>

typedef struct {
    const char *name; // relative to the root
    const char *path;
    bool regular;         // it is a regular file, not a link, a device or a pipe
    bool is_empty_folder; // listed only on request
    size_t size;
    struct stat info;
} TreeFile;
typedef LIST(TreeFile) TreeFiles;

typedef struct {
    size_t max_entries;
    int max_depth;
    int status; // the status of the error if a limit is exceeded
    bool follow_links;
    bool lists_empty_folders;
    bool (*skip)(const char *name); // returns true to leave out a file, or a folder and its contents
} TreeLimits;

// Lists everything below `root` except the folders themselves, in name order. It opens only folders.
bool tree_list(Arena *a, const char *root, const TreeLimits *limits, TreeFiles *files, Error *err);
