#include "store/hub.h"

#include "base/file.h"
#include "base/json_read.h"
#include "base/sha256.h"
#include "store/download.h"

#include <ctype.h>
#include <string.h>

enum { MAX_LISTED = 10000, MAX_NAMED = 12 };

const char *hub_url(Arena *a, const char *path) {
    return path_join(a, or_else(environment("HF_ENDPOINT"), "https://huggingface.co"), url_encoded(a, path));
}

bool hub_list(Arena *a, const Cache *cache, const char *repository, const char **revision, PinnedFiles *files,
              Error *err) {
    const char *url = format(a, "%s?blobs=true",
                             format(a, "%s/%s", hub_url(a, format(a, "api/models/%s/revision", repository)),
                                    replace_all(a, url_encoded(a, *revision), "/", "%2F")));
    const char *text;
    JsonReader r;
    if (!download_text(a, cache, url, true, &text, err))
        return false;
    if (!json_open(&r, a, url, text, err))
        return false;
    const Json *siblings = json_array(&r, r.root, "siblings", MAX_LISTED), *sibling;
    cJSON_ArrayForEach (sibling, siblings) {
        const Json *stored = member(sibling, "lfs");
        const char *name = member_text(sibling, "rfilename");
        if (name && stays_inside(name) && *name != '.')
            PUSH(a, *files,
                 (PinnedFile){.name = name,
                              .sha256 = sha256_parse(a, member_text(stored, "sha256")),
                              .size = member_number(stored, "size")});
    }
    const char *commit = member_text(r.root, "sha");
    *revision = is_plain_name(commit) ? commit : *revision;
    return files->count || FAIL(err, STATUS_SYSTEM, "%s lists no files; check its name and HF_ENDPOINT", url);
}

static bool pin_listed(Arena *a, PinnedFiles listed, const char *name, ModelPin *pin, Error *err) {
    Strings models = {0};
    EACH (file, listed) {
        if (equal(file->name, name) && file->sha256 && file->size > 0) {
            PUSH(a, pin->files, *file);
            return true;
        }
        if (ends_with(file->name, ".gguf") && models.count < MAX_NAMED)
            PUSH(a, models, file->name);
    }
    return FAIL(err, STATUS_INPUT, "the hub has no hash for %s in %s, whose GGUF files are: %s", name,
                pin->repository, models.count ? join(a, models, ", ") : "none");
}

// Whether the file is, or is the first part of, that quantisation of a model. Both are from words_of.
static bool is_quantisation(const char *file, const char *kind) {
    for (const char *at = file; (at = strstr(at, kind)); at++) {
        const char *rest = at + strlen(kind);
        if ((at == file || at[-1] == '-') && (equal(rest, "-gguf") || starts_with(rest, "-00001-of-")))
            return true;
    }
    return false;
}

// In lower case, with one hyphen between the words.
static const char *words_of(Arena *a, const char *name) {
    char *lower = copy_n(a, name, strlen(name));
    for (char *at = lower; *at; at++)
        *at = is_alnum(*at) ? (char)tolower(*at) : '-';
    return join(a, split(a, lower, '-'), "-");
}

// A projector or a draft head lies beside its model, and may be the only file of a quantisation.
static bool is_companion(Arena *a, const char *path) {
    Strings words = split(a, words_of(a, path), '-');
    EACH (word, words)
        if (among(*word, "mmproj eagle3 dflash dspark draft drafter"))
            return true;
    // A model with its own MTP layers is called Model-MTP-Q4_K_M, and a separate head mtp-Model or Model-mtp.
    const char *file = base_name(path);
    return starts_with(words_of(a, file), "mtp-") || starts_with(words_of(a, path), "mtp-") ||
           contains(file, "-mtp");
}

static bool find_quantisation(Arena *a, PinnedFiles listed, const char *repository, const char *kind,
                              const char **name, Error *err) {
    const char *wanted = words_of(a, kind);
    Strings plain = {0}, dynamic = {0}, models = {0};
    EACH (file, listed) {
        if (!ends_with(file->name, ".gguf") || is_companion(a, file->name))
            continue;
        const char *words = words_of(a, base_name(file->name));
        // Unsloth's repositories hold both Q4_K_M and UD-Q4_K_M.
        Strings *list = is_quantisation(words, format(a, "ud-%s", wanted)) ? &dynamic : &plain;
        if (is_quantisation(words, wanted) && strpbrk(wanted, "0123456789")) // K_M alone is no quantisation
            PUSH(a, *list, file->name);
        if (models.count < MAX_NAMED && (!contains(file->name, "-of-0") || split_gguf_parts(file->name) > 1))
            PUSH(a, models, file->name);
    }
    Strings found = plain.count ? plain : dynamic;
    if (!models.count)
        return FAIL(err, STATUS_INPUT,
                    "%s has no GGUF file, or only projectors and draft heads. To measure one of those, write "
                    "hf:%s/FILE",
                    repository, repository);
    if (found.count != 1)
        return FAIL(err, STATUS_INPUT,
                    "%s has %zu models of the quantisation %s. Write hf:%s/FILE with one of: %s", repository,
                    found.count, kind, repository, join(a, found.count ? found : models, ", "));
    *name = found.at[0];
    return true;
}

// The hub's own tools write the revision before the file: OWNER/REPO@REVISION/FILE.
static const char *with_revision_last(Arena *a, const char *address) {
    const char *revision = text_after(address, "@");
    if (!ends_with(revision, ".gguf"))
        return address;
    const char *file = text_after(
        starts_with(revision, "refs/") ? text_after(text_after(revision, "/"), "/") : revision, "/");
    return file ? format(a, "%.*s/%s@%.*s", (int)(revision - address - 1), address, file,
                         (int)(file - revision - 1), revision)
                : address;
}

bool hub_pin(Arena *a, const Cache *cache, const char *typed, ModelPin *pin, Error *err) {
    const char *address = with_revision_last(a, starts_with(typed, "//") ? typed + 2 : typed);
    const char *path = copy_n(a, address, strcspn(address, "@")),
               *file = text_after(text_after(path, "/"), "/");
    const char *kind = file ? NULL : text_after(path, ":"), *rest = or_else(file, kind);
    pin->repository = rest ? copy_n(a, path, (size_t)(rest - path) - 1) : "";
    pin->revision = replace_all(a, or_else(text_after(address, "@"), "main"), "%2F", "/");
    if (!stays_inside(path) || !contains(pin->repository, "/") || !made_of(pin->repository, "._-/") ||
        !made_of(pin->revision, "._-/") || !stays_inside(pin->revision) ||
        !(ends_with(file, ".gguf") || made_of(kind, "._-")))
        return FAIL(err, STATUS_INPUT,
                    "hf:%s must look like hf:OWNER/REPO/FILE.gguf or hf:OWNER/REPO:Q4_K_M, with @REVISION "
                    "after it if you like",
                    typed);
    PinnedFiles listed = {0};
    if (!hub_list(a, cache, pin->repository, &pin->revision, &listed, err))
        return false;
    if (!is_plain_name(pin->revision))
        return FAIL(err, STATUS_SYSTEM,
                    "the hub names no commit for the revision %s; give the commit after the @",
                    pin->revision);
    if (kind && !find_quantisation(a, listed, pin->repository, kind, &file, err))
        return false;
    for (int i = 0; i < split_gguf_parts(file); i++)
        if (!pin_listed(a, listed, split_gguf_part(a, file, i), pin, err))
            return false;
    return true;
}
