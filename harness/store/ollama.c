// A tag names a manifest, whose layers are files in blobs/. From Ollama 0.40 a tag is filed under
// manifests-v2, and may name a list that has a manifest for each runner.
#include "store/ollama.h"

#include "base/file.h"
#include "base/json_read.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/shell.h"
#include "base/system.h"

typedef struct {
    Arena *arena;
    const char *store, *name;
    bool is_for_mlx; // weights for MLX were seen
} Search;

// The path of the tag's file, or NULL if there is none. manifests-v2 is tried first, because an outdated file
// that names other weights may remain under manifests.
static const char *find_tag(const Search *s) {
    Arena *a = s->arena;
    const char *tag = text_after(base_name(s->name), ":");
    Strings parts = split(a, tag ? copy_n(a, s->name, (size_t)(tag - s->name) - 1) : s->name, '/');
    if (!parts.count || parts.count > 3)
        return NULL;
    const char *host =
        parts.count == 3 && !among(parts.at[0], "ollama.com registry.ollama.ai") ? parts.at[0] : NULL;
    const char *rest = format(a, "%s/%s/%s", parts.count > 1 ? parts.at[parts.count - 2] : "library",
                              LAST(parts), or_else(tag, "latest"));
    Strings candidates = STRINGS(format(a, "manifests-v2/%s/%s", or_else(host, "ollama.com"), rest),
                                 format(a, "manifests/%s/%s", or_else(host, "registry.ollama.ai"), rest));
    EACH (candidate, candidates)
        if (stays_inside(*candidate) && path_exists(path_join(a, s->store, *candidate)))
            return path_join(a, s->store, *candidate);
    return NULL;
}

static const char *hash_of(const Search *s, const Json *entry) {
    return sha256_parse(s->arena, text_after(member_text(entry, "digest"), "sha256:"));
}

// The path of the entry's blob, or NULL if that is not on the disk.
static const char *blob_of(const Search *s, const Json *entry) {
    const char *path = format(s->arena, "%s/blobs/sha256-%s", s->store, or_else(hash_of(s, entry), ""));
    return is_file(path) ? path : NULL;
}

static bool read_manifest(const Search *s, const char *path, const Json **manifest, Error *err) {
    const char *text;
    JsonReader r;
    if (!read_text(s->arena, path, 16 * MIB, &text, err) || !json_open(&r, s->arena, path, text, err))
        return false;
    *manifest = r.root;
    return true;
}

static const char *kind_of(const Json *layer) {
    return text_after(member_text(layer, "mediaType"), "application/vnd.ollama.image.");
}

// The manifest's layer of GGUF weights, or NULL if it has none on the disk.
static const Json *find_weights(Search *s, const Json *manifest) {
    const Json *weights = NULL, *layer;
    cJSON_ArrayForEach (layer, member(manifest, "layers")) {
        s->is_for_mlx |= equal(kind_of(layer), "tensor") && blob_of(s, layer);
        weights = equal(kind_of(layer), "model") && blob_of(s, layer) ? layer : weights;
    }
    return weights;
}

// If *manifest is a list of manifests, replaces it with an entry whose weights are on the disk, preferring
// the one for llama.cpp. An ordinary manifest is left as it is.
static bool choose_from_list(Search *s, const Json **manifest, Error *err) {
    const Json *list = member(*manifest, "manifests"), *entry, *child;
    cJSON_ArrayForEach (entry, list) {
        if (!blob_of(s, entry))
            continue;
        if (!read_manifest(s, blob_of(s, entry), &child, err))
            return false;
        if (find_weights(s, child) &&
            (!find_weights(s, *manifest) || equal(member_text(entry, "runner"), "llamacpp")))
            *manifest = child;
    }
    return true;
}

static bool list_layers(const Search *s, const Json *manifest, Pairs *layers, Error *err) {
    const Json *layer;
    cJSON_ArrayForEach (layer, member(manifest, "layers")) {
        const char *kind = or_else(kind_of(layer), or_else(member_text(layer, "mediaType"), "unknown"));
        if (equal(kind, "license"))
            continue;
        if (!blob_of(s, layer))
            return FAIL(err, STATUS_INPUT, "the %s layer of ollama:%s is not on this machine. Pull it again",
                        kind, s->name);
        PUSH(s->arena, *layers, (Pair){text_copy(s->arena, kind), blob_of(s, layer)});
    }
    const char *config = blob_of(s, member(manifest, "config")),
               *text = config ? read_text_or(s->arena, config, MIB, "") : "";
    const Json *settings = json_next(s->arena, &text);
    if (*or_else(member_text(settings, "renderer"), "") || *or_else(member_text(settings, "parser"), ""))
        PUSH(s->arena, *layers, (Pair){"config", config});
    return true;
}

bool ollama_find_model(Arena *a, const char *name, Pairs *layers, Error *err) {
    Search s = {.arena = a,
                .name = name,
                .store = absolute(a, or_else(environment("OLLAMA_MODELS"), in_home(a, "~/.ollama/models")))};
    const char *tag = find_tag(&s);
    const Json *manifest;
    if (!tag || !is_file(tag))
        return FAIL(err, STATUS_INPUT,
                    "Ollama has no model %s in %s. See `ollama list`, or get it with: ollama pull %s", name,
                    s.store, shell_quoted(a, name));
    if (!read_manifest(&s, tag, &manifest, err))
        return false;
    if (!choose_from_list(&s, &manifest, err))
        return false;
    const Json *weights = find_weights(&s, manifest);
    if (!weights && s.is_for_mlx)
        return FAIL(
            err, STATUS_INPUT,
            "ollama:%s is here only as safetensors for Ollama's MLX engine, which metalproof can't measure. "
            "Choose a GGUF tag of that model, or name a GGUF file with hf:OWNER/REPO:Q4_K_M",
            name);
    if (weights)
        return list_layers(&s, manifest, layers, err);
    return FAIL(err, STATUS_INPUT,
                "ollama:%s has no GGUF file on this machine. It may be a cloud model; if not, pull it again",
                name);
}
