// `pack`: one bundle as a reproducible archive.
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/phrase.h"
#include "bundle/archive.h"
#include "commands/output.h"
#include "verify/bundle.h"

static bool pack(Arena *a, const char *path, const char *out, Bytes *archive, Error *err) {
    Bundle bundle;
    if (!out)
        return FAIL(err, STATUS_INPUT, "pack needs --out FILE.tar.gz");
    if (path_exists(out))
        return FAIL(err, STATUS_INPUT, "%s already exists and is never overwritten; choose another path",
                    out);
    if (!bundle_open(a, path, &bundle, err))
        return false;
    if (!archive_write(a, &bundle.contents, bundle_name(a, &bundle.judgement), archive, err))
        return false;
    if (!make_folders(parent_of(a, out), err))
        return false;
    return replace_file(out, *archive, err);
}

int command_pack(Arena *a, const Options *options, Error *err) {
    const char *out = options->request.out;
    Bytes archive;
    if (!pack(a, options->arguments.at[0], out, &archive, err))
        return COMMAND_FAILED;
    Json *root = new_object(a);
    put_text(root, "path", out);
    put_number(root, "bytes", (double)archive.size);
    Document doc = {.arena = a, .json = root};
    doc_text(&doc, PARAGRAPH, "Packed %s (%s)", out, human_size(a, (double)archive.size));
    print_document(options, &doc);
    return STATUS_OK;
}
