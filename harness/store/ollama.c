#include "store/ollama.h"

#include "base/file.h"
#include "base/json_read.h"
#include "base/sha256.h"

// Such as registry.ollama.ai/library/gemma3/latest; NULL if the name is malformed.
static const char *manifest_name(Arena *a, const char *name) {
    const char *tag = text_after(base_name(name), ":");
    const char *path = tag ? copy_n(a, name, (size_t)(tag - name) - 1) : name;
    size_t parts = split(a, path, '/').count;
    const char *whole = format(a, "%s%s%s/%s", parts < 3 ? "registry.ollama.ai/" : "",
                               parts < 2 ? "library/" : "", path, or_else(tag, "latest"));
    return parts <= 3 && stays_inside(whole) ? whole : NULL;
}

bool ollama_find_model(Arena *a, const char *name, const char **path, const char **hash, Error *err) {
    const char *store = absolute(a, or_else(environment("OLLAMA_MODELS"), in_home(a, "~/.ollama/models")));
    const char *manifest = format(a, "%s/manifests/%s", store, or_else(manifest_name(a, name), "")), *text;
    JsonReader r;
    if (!is_file(manifest))
        return FAIL(err, STATUS_INPUT,
                    "Ollama has no model %s in %s. See `ollama list`, or get it with: ollama pull %s", name,
                    store, shell_quoted(a, name));
    if (!read_text(a, manifest, MIB, &text, err) || !json_open(&r, a, manifest, text, err))
        return false;
    const Json *layers = member(r.root, "layers"), *layer;
    *hash = NULL;
    cJSON_ArrayForEach (layer, layers) {
        const char *kind = text_after(member_text(layer, "mediaType"), "application/vnd.ollama.image.");
        if (equal(kind, "model"))
            *hash = sha256_parse(a, text_after(member_text(layer, "digest"), "sha256:"));
        else if (among(kind, "adapter projector template system params"))
            inform("warning: ollama:%s also has a layer of the kind \"%s\", which metalproof does not use",
                   name, kind);
    }
    *path = format(a, "%s/blobs/sha256-%s", store, or_else(*hash, ""));
    return is_file(*path) ||
           FAIL(err, STATUS_INPUT,
                "ollama:%s has no GGUF file on this machine. It may be a cloud model; if not, pull it again",
                name);
}
