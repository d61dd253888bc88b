#include "store/hub.h"

#include "base/file.h"
#include "base/json_read.h"
#include "base/sha256.h"
#include "store/download.h"

#include <string.h>

enum { MAX_LISTED = 10000 };

const char *hub_url(Arena *a, const char *path) {
    return path_join(a, or_else(environment("HF_ENDPOINT"), "https://huggingface.co"), url_encoded(a, path));
}

bool hub_list(Arena *a, const Cache *cache, const char *repository, const char **revision, PinnedFiles *files,
              Error *err) {
    const char *url =
        format(a, "%s?blobs=true", hub_url(a, format(a, "api/models/%s/revision/%s", repository, *revision)));
    const char *text;
    JsonReader r;
    if (!download_text(a, cache, url, true, &text, err))
        return false;
    if (!json_open(&r, a, url, text, err))
        return false;
    const Json *siblings = json_array(&r, r.root, "siblings", MAX_LISTED), *sibling;
    cJSON_ArrayForEach (sibling, siblings) {
        const Json *stored = member(sibling, "lfs");
        const char *name = member_text(sibling, "rfilename"),
                   *hash = or_else(member_text(stored, "sha256"), "");
        if (name && stays_inside(name) && *name != '.')
            PUSH(a, *files,
                 (PinnedFile){.name = name,
                              .sha256 = sha256_parse(a, hash, strlen(hash)),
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
        if (ends_with(file->name, ".gguf") && models.count < 12)
            PUSH(a, models, file->name);
    }
    return FAIL(err, STATUS_INPUT, "the hub has no hash for %s in %s, whose GGUF files are: %s", name,
                pin->repository, models.count ? join(a, models, ", ") : "none");
}

bool hub_pin(Arena *a, const Cache *cache, const char *address, ModelPin *pin, Error *err) {
    const char *path = copy_n(a, address, strcspn(address, "@")), *file = after(after(path, "/"), "/");
    pin->repository = file ? copy_n(a, path, (size_t)(file - path) - 1) : "";
    pin->revision = or_else(after(address, "@"), "main");
    if (!file || !stays_inside(path) || !made_of(pin->repository, "._-/") || !is_plain_name(pin->revision) ||
        !ends_with(file, ".gguf"))
        return FAIL(err, STATUS_INPUT,
                    "hf:%s must look like hf:OWNER/REPO/FILE.gguf, with @REVISION after it if you like",
                    address);
    PinnedFiles listed = {0};
    if (!hub_list(a, cache, pin->repository, &pin->revision, &listed, err))
        return false;
    for (int i = 0; i < split_gguf_parts(file); i++)
        if (!pin_listed(a, listed, split_gguf_part(a, file, i), pin, err))
            return false;
    return true;
}
