#include "prepare/receipts.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/sha256.h"

#include <unistd.h>

// Returns the folder of receipts. Any receipts that earlier releases kept in the cache itself are first moved
// into it.
static const char *receipts_folder(Arena *a, const Cache *cache) {
    const char *folder = path_join(a, cache->lasting, "sealed"), *old = path_join(a, cache->folder, "sealed");
    Strings names = equal(old, folder) ? (Strings){0} : names_in(a, old);
    EACH (name, names) {
        Bytes receipt;
        Error ignored;
        if (make_private_folder(folder, &ignored) &&
            read_file(a, path_join(a, old, *name), 16 * MIB, &receipt, &ignored) &&
            replace_file(path_join(a, folder, *name), receipt, &ignored))
            unlink(path_join(a, old, *name));
    }
    return folder;
}

bool receipt_save(Arena *a, const Cache *cache, Bytes sums, const Json *receipt, Error *err) {
    const char *folder = receipts_folder(a, cache);
    return make_private_folder(folder, err) && replace_file(format(a, "%s/%s.json", folder, sha256(a, sums)),
                                                            bytes_of(json_print(a, receipt)), err);
}

static const Json *read_receipt(Arena *a, const char *path) {
    const char *text = read_text_or(a, path, 16 * MIB, "");
    return json_next(a, &text);
}

const Json *receipt_find(Arena *a, const Cache *cache, Bytes sums) {
    return read_receipt(a, format(a, "%s/%s.json", receipts_folder(a, cache), sha256(a, sums)));
}

Strings receipts_matching(Arena *a, const Cache *cache, ReceiptTest *matches, const Json *wanted) {
    const char *folder = receipts_folder(a, cache);
    Strings names = names_in(a, folder), dated = {0}, paths = {0};
    EACH (name, names) {
        Arena scratch = {0};
        const Json *other = read_receipt(&scratch, path_join(&scratch, folder, *name));
        double began = member_number(other, "began");
        if (began > 0 && member_text(other, "path") && matches(other, wanted))
            PUSH(a, dated, format(a, "%020.3f %s", began, member_text(other, "path")));
        arena_free(&scratch);
    }
    sort_strings(dated);
    while (dated.count)
        PUSH(a, paths, text_after(dated.at[--dated.count], " "));
    return paths;
}

static bool is_successor(const Json *other, const Json *receipt) {
    return !(member_number(other, "began") <= member_number(receipt, "began")) &&
           equal(member_text(other, "request"), member_text(receipt, "request"));
}

Strings receipt_successors(Arena *a, const Cache *cache, const Json *receipt) {
    return receipts_matching(a, cache, is_successor, receipt);
}
