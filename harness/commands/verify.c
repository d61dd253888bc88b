// `verify`: are these bundles intact, who signed them, and what do they show?
#include "base/json_write.h"
#include "base/parallel.h"
#include "bundle/signature.h"
#include "bundle/sums.h"
#include "commands/output.h"
#include "report/json.h"
#include "report/wording.h"
#include "verify/bundle.h"
#include "verify/signers.h"

typedef struct {
    Arena arena; // holds only this result; the bundle is freed once it has been checked
    int status;
    const char *verdict, *detail;
    Strings notes;
    bool results_vouched, pages_vouched;
    Json *json;
} Verified;

typedef struct {
    const Options *options;
    Verified *results;
} Checking;

static void describe_bundle(Arena *scratch, const Options *options, const Bundle *bundle, Verified *result) {
    Arena *a = &result->arena;
    const Judgement *j = &bundle->judgement;
    if (bundle->is_cua_evidence) {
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
    const Claim *claim = &bundle->claim;
    result->results_vouched = !claim->unvouched.count;
    if (claim->unvouched.count)
        PUSH(a, result->notes,
             format(a,
                    "NOT vouched for: %s. Another release (rules %d) wrote the results, which claim \"%s\". "
                    "Their figures follow from raw/, and the verdict above is today's",
                    join(a, claim->unvouched, ", "), claim->rules, claim->verdict));
    if (claim->note)
        PUSH(a, result->notes, claim->note);
    Strings pages = unvouched_pages(scratch, bundle);
    result->pages_vouched = !pages.count;
    if (pages.count)
        PUSH(a, result->notes,
             format(a,
                    "NOT vouched for: %s. This release would write these pages differently, so they may have "
                    "been edited. Read the bundle with `metalproof show`",
                    join(a, pages, ", ")));
    if (!contents_find(&bundle->contents, GIT_ATTRIBUTES_NAME))
        PUSH(a, result->notes,
             "the bundle has lost its " GIT_ATTRIBUTES_NAME ", so git may convert its line ends");
}

static void describe_signer(const Options *options, const Signer *signer, Verified *result) {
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
    const Checking *checking = context;
    const Options *options = checking->options;
    Verified *result = &checking->results[index];
    Arena scratch = {0}, *a = &result->arena;
    Bundle bundle;
    Signer signer = {0};
    Error err;
    bool intact = bundle_check(&scratch, options->arguments.at[index], &bundle, &err);
    if (intact)
        intact = signature_check(&scratch, &bundle.contents, options->signers, &signer, &err);
    if (intact) {
        describe_bundle(&scratch, options, &bundle, result);
        describe_signer(options, &signer, result);
    } else {
        result->status = err.status;
        result->verdict = err.status == STATUS_EVIDENCE ? "damaged" : "unreadable";
        result->detail = text_copy(a, err.message);
    }
    if (options->json) {
        result->json = new_object(a);
        put_text(result->json, "path", options->arguments.at[index]);
        put_bool(result->json, "intact", intact);
        put_text(result->json, "verdict", intact && bundle.is_cua_evidence ? NULL : result->verdict);
        put_text(result->json, "detail", result->detail);
        put_text(result->json, "sealed_verdict",
                 intact && !bundle.is_cua_evidence ? bundle.claim.verdict : NULL);
        put_bool(result->json, "results_vouched", result->results_vouched);
        put_bool(result->json, "pages_vouched", result->pages_vouched);
        put_text(result->json, "signing_key", signer.key);
        put_text(result->json, "signer", signer.principal);
        put_strings(result->json, "notes", result->notes);
        if (intact && !bundle.is_cua_evidence)
            put_checks(result->json, &bundle.judgement);
    }
    arena_free(&scratch);
}

int command_verify(Arena *a, const Options *options, Error *err) {
    const char *ignored;
    if (options->signers && !read_text(a, options->signers, 4 * MIB, &ignored, err))
        return COMMAND_FAILED;
    if (options->signers && signers_bad_line(a, options->signers))
        inform("warning: %s", signers_bad_line(a, options->signers));
    size_t count = options->arguments.count;
    Checking checking = {options, NEW(a, Verified, count)};
    for_each_in_parallel(count, verify_one, &checking);

    int status = STATUS_OK;
    Json *root = new_object(a), *list = put_array(root, "bundles");
    for (size_t i = 0; i < count; i++) {
        Verified *result = &checking.results[i];
        status = worse_status(status, result->status);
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
            print_document(options, &doc);
        arena_free(&result->arena);
    }
    put_bool(root, "ok", status == STATUS_OK);
    if (options->json)
        print_document(options, &(Document){.arena = a, .json = root});
    return status;
}
