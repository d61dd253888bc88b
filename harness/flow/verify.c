// `verify`: are these bundles intact, who signed them, and what do they show?
#include "flow/bundles.h"

#include "base/parallel.h"
#include "report/report.h"

#include <stdio.h>

typedef struct {
    Arena arena; // holds only the result; the bundle itself is let go
    int status;
    const char *verdict, *detail;
    Strings notes;
    Json *json;
} Result;

typedef struct {
    const Options *options;
    Result *results;
} Batch;

static void describe_bundle(const Options *options, const Bundle *bundle, Result *result) {
    Arena *a = &result->arena;
    const Judgement *j = &bundle->judgement;
    if (bundle->foreign) {
        result->verdict = "intact";
        result->detail =
            format(a, "the sums hold, and all %zu figures of results.csv follow from the raw samples",
                   bundle->figures);
        result->status = options->request.strict ? STATUS_EVIDENCE : STATUS_OK;
        PUSH(a, result->notes,
             "not a metalproof bundle, so it has no verdict; `metalproof import` judges its files");
        if (bundle->unlisted.count)
            PUSH(a, result->notes, format(a, "not covered by its sums: %s", join(a, bundle->unlisted, ", ")));
        return;
    }
    result->verdict = verdict_names[j->verdict];
    result->detail = format(a, "intact; %s", verdict_sentence(j));
    result->status = verdict_status(j, options->request.strict);
    if (bundle->sealed_rules != RULES_VERSION)
        PUSH(a, result->notes,
             format(a,
                    "sealed as %s under rules %d; the verdict above is today's, under rules %d, and only its "
                    "figures were compared",
                    bundle->sealed_verdict, bundle->sealed_rules, RULES_VERSION));
}

static void describe_signer(const Options *options, const Signer *signer, Result *result) {
    Arena *a = &result->arena;
    if (signer->principal)
        PUSH(a, result->notes,
             format(a, "signed by %s, with the allowed key %s", signer->principal, signer->key));
    else if (signer->key)
        PUSH(a, result->notes,
             format(a, "signed with the key %s, which is %s", signer->key,
                    options->signers ? "NOT among the allowed signers"
                                     : "not checked against any list; see --signers"));
    else if (options->signers)
        PUSH(a, result->notes, "NOT signed, and --signers asks for a signature");
    if (options->signers && !signer->principal)
        result->status = STATUS_EVIDENCE;
}

static void verify_one(void *context, size_t index) {
    const Batch *batch = context;
    const Options *options = batch->options;
    Result *result = &batch->results[index];
    Arena scratch = {0}, *a = &result->arena;
    Bundle bundle;
    Signer signer = {0};
    Error err;
    bool intact = bundle_check(&scratch, options->arguments.at[index], &bundle, &err) &&
                  signature_check(&scratch, &bundle.contents, options->signers, &signer, &err);
    if (intact) {
        describe_bundle(options, &bundle, result);
        describe_signer(options, &signer, result);
    } else {
        result->status = err.status;
        result->verdict = err.status == STATUS_EVIDENCE ? "damaged" : "unreadable";
        result->detail = copy(a, err.message);
    }
    if (options->json) {
        result->json = new_object(a);
        put_text(result->json, "path", options->arguments.at[index]);
        put_bool(result->json, "intact", intact);
        put_text(result->json, "verdict", intact && bundle.foreign ? NULL : result->verdict);
        put_text(result->json, "detail", result->detail);
        put_text(result->json, "sealed_verdict", intact ? bundle.sealed_verdict : NULL);
        put_text(result->json, "signing_key", signer.key);
        put_text(result->json, "signer", signer.principal);
        put_strings(result->json, "notes", result->notes);
        if (intact && !bundle.foreign)
            put_checks(result->json, &bundle.judgement);
    }
    arena_free(&scratch);
}

int flow_verify(Arena *a, const Options *options, Error *err) {
    const char *ignored;
    if (options->signers && !read_text(a, options->signers, 4 * MIB, &ignored, err))
        return FLOW_ERROR;
    size_t count = options->arguments.count;
    Batch batch = {options, NEW(a, Result, count)};
    for_each_in_parallel(count, verify_one, &batch);

    int status = STATUS_OK;
    Json *root = new_object(a), *list = put_array(root, "bundles");
    for (size_t i = 0; i < count; i++) {
        Result *result = &batch.results[i];
        // Evidence that fails outranks evidence that could not be read.
        status = status == STATUS_EVIDENCE || !result->status ? status : result->status;
        Document doc = {.arena = &result->arena};
        doc_add(&doc, (Block){.kind = BANNER,
                              .label = result->verdict,
                              .text = format(doc.arena, "%s: %s", options->arguments.at[i], result->detail),
                              .lines = result->notes});
        if (options->json)
            put_copy(list, NULL, result->json);
        else if (result->status > STATUS_EVIDENCE)
            inform("metalproof: %s", result->detail);
        else
            print_document(&doc);
        arena_free(&result->arena);
    }
    put_bool(root, "ok", status == STATUS_OK);
    if (options->json)
        print_json(a, root);
    return status;
}
