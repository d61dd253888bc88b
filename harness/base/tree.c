#include "base/tree.h"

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
        if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            return fail_on_path(err, STATUS_INPUT, "read", entry->fts_path, entry->fts_errno);
        if (entry->fts_level == FTS_ROOTLEVEL || kind == FTS_DP)
            continue;
        if (++visited > limits->max_entries || entry->fts_level > limits->max_depth + 1)
            return FAIL(err, limits->status,
                        "%s is over the limit of %zu files or %d levels; name a smaller folder", root,
                        limits->max_entries, limits->max_depth);
        if (limits->skip(entry->fts_name)) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (kind != FTS_D) {
            const char *path = text_copy(a, entry->fts_path), *name = path + strlen(root);
            PUSH(a, *files,
                 (TreeFile){.name = name + strspn(name, "/"),
                            .path = path,
                            .regular = kind == FTS_F,
                            .size = (size_t)entry->fts_statp->st_size});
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
