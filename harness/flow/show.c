// `show` and `pack`: one bundle in another form.
#include "flow/bundles.h"

#include "report/report.h"

#include <stdio.h>

int flow_show(Arena *a, const Options *options, Error *err) {
    Bundle bundle;
    if (!bundle_open(a, options->arguments.at[0], &bundle, err))
        return FLOW_ERROR;
    const Judgement *j = &bundle.judgement;
    const char *form = options->json ? "json" : or_else(options->format, "text");
    Document doc = run_document(j);
    EACH (block, doc.blocks)
        if (block->kind == IMAGE && equal(form, "md")) // its file is not beside what is printed
            *block = (Block){.kind = TILES};
    if (equal(form, "text"))
        print_document(&doc);
    else
        fputs(equal(form, "json")  ? results_json(j)
              : equal(form, "csv") ? results_csv(j)
              : equal(form, "md")  ? render_markdown(&doc)
                                   : render_html(&doc),
              stdout);
    return verdict_status(j, false);
}

int flow_pack(Arena *a, const Options *options, Error *err) {
    const char *out = options->request.out;
    Bundle bundle;
    Bytes archive;
    if (!out)
        error_set(err, STATUS_INPUT, "pack needs --out FILE.tar.gz");
    else if (path_exists(out))
        error_set(err, STATUS_INPUT, "%s already exists and is never overwritten; choose another path", out);
    else if (bundle_open(a, options->arguments.at[0], &bundle, err) &&
             archive_write(a, &bundle.contents, bundle_name(a, &bundle.judgement), &archive, err) &&
             make_folders(parent_of(a, out), err) && replace_file(out, archive, err)) {
        Json *root = new_object(a);
        put_text(root, "path", out);
        put_number(root, "bytes", (double)archive.size);
        options->json
            ? print_json(a, root)
            : (void)printf("Packed %s (%s)\n", printable(a, out), human_size(a, (double)archive.size));
        return STATUS_OK;
    }
    return FLOW_ERROR;
}
