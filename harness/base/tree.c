#include "base/tree.h"

#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool walk(Arena *a, FTS *tree, const char *root, const TreeLimits *limits, TreeFiles *files,
                 Error *err) {
    size_t visited = 0;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        int kind = entry->fts_info;
        // A loop of symbolic links is treated like a dangling link.
        bool is_dead_link = kind == FTS_NS && link_target(a, entry->fts_path);
        if (kind == FTS_DNR || kind == FTS_ERR || (kind == FTS_NS && !is_dead_link))
            return fail_on_path(err, STATUS_INPUT, "read", entry->fts_path, entry->fts_errno);
        if (entry->fts_level == FTS_ROOTLEVEL)
            continue;
        if (kind != FTS_DP && (++visited > limits->max_entries || entry->fts_level > limits->max_depth + 1))
            return FAIL(err, limits->status,
                        "%s is over the limit of %zu files or %d levels; name a smaller folder", root,
                        limits->max_entries, limits->max_depth);
        // fts visits a folder before and after its contents. The first visit saves the length of the list, so
        // that the second can tell whether the folder added any entry.
        if (kind == FTS_D)
            entry->fts_number = (long)files->count;
        bool is_empty_folder =
            kind == FTS_DP && limits->lists_empty_folders && entry->fts_number == (long)files->count;
        if (limits->skip(entry->fts_name)) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (is_empty_folder || (kind != FTS_D && kind != FTS_DP)) {
            const char *path = text_copy(a, entry->fts_path), *name = path + strlen(root);
            PUSH(a, *files,
                 (TreeFile){.name = name + strspn(name, "/"),
                            .path = path,
                            .regular = kind == FTS_F,
                            .is_empty_folder = is_empty_folder,
                            .size = kind == FTS_F ? (size_t)entry->fts_statp->st_size : 0,
                            .info = kind == FTS_F ? *entry->fts_statp : (struct stat){0}});
        }
    }
    return true;
}

bool tree_list(Arena *a, const char *root, const TreeLimits *limits, TreeFiles *files, Error *err) {
    int links = limits->follow_links ? FTS_LOGICAL : FTS_PHYSICAL | FTS_COMFOLLOW;
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, links | FTS_NOCHDIR, by_name);
    if (!tree)
        return fail_on_path(err, STATUS_INPUT, "open", root, errno);
    *files = (TreeFiles){0};
    bool ok = walk(a, tree, root, limits, files, err);
    fts_close(tree);
    return ok;
}
