#include "store/hub.h"

#include "base/json_read.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "store/download.h"

#include <ctype.h>
#include <stdlib.h>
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
    return FAIL(err, STATUS_INPUT,
                "Hugging Face lists no model file %s in %s. Name one of these GGUF files instead: %s", name,
                pin->repository, models.count ? join(a, models, ", ") : "none");
}

// Normalises a name for matching whole words: "Model.Q4_K" becomes "-model-q4-k-".
static const char *words_of(Arena *a, const char *name) {
    char *lower = copy_n(a, name, strlen(name));
    for (char *at = lower; *at; at++)
        *at = (char)(is_alnum(*at) ? tolower(*at) : '-');
    return format(a, "-%s-", join(a, split(a, lower, '-'), "-"));
}

// Whether the file is a draft head for speculative decoding. A draft head is stored beside its model, and may
// be the only file of some quantisation. Real models have words such as "draft" in their names too, so a word
// counts only if some other file in the repository lacks it.
static bool is_draft_head(Arena *a, const char *path, Strings files) {
    Strings marks = STRINGS("-mtp-", "-eagle", "-dflash", "-dspark", "-draft", "-assistant-");
    EACH (mark, marks) {
        if (!contains(words_of(a, path), *mark))
            continue;
        EACH (other, files)
            if (!contains(words_of(a, *other), *mark))
                return true;
    }
    return starts_with(words_of(a, base_name(path)), "-mtp-");
}

// How well a file's path matches a quantisation, from worst to best. DYNAMIC is needed because Unsloth's
// repositories hold both Q4_K_M and UD-Q4_K_M.
typedef enum { NO_MATCH, WITHIN_PATH, DYNAMIC, ENDS_NAME } Match;

// The words that can follow the first in a quantisation's name.
#define SUFFIX_WORDS "0 1 4 8 k s m l p xl xs xxs nl"

static Match match_of(Arena *a, const char *path, const char *kind) {
    // Each slash becomes a word of its own. Otherwise a file's first word could be read as continuing a
    // quantisation at the end of its folder's name.
    const char *words = words_of(a, replace_all(a, path, "/", "-folder-")), *wanted = words_of(a, kind);
    Match best = NO_MATCH;
    for (const char *at = words; (at = strstr(at, wanted)); at++) {
        const char *rest = at + strlen(wanted);
        if (among(copy_n(a, rest, strcspn(rest, "-")), SUFFIX_WORDS))
            continue; // this is the start of a longer name, as Q4_K is of Q4_K_M
        if (at - words >= 2 && starts_with(at - 2, "-i-") && !strpbrk(wanted, "0123456789"))
            continue; // this is the end of a longer label, as Compact is of I-Compact
        bool ends = equal(rest, "gguf-") || starts_with(rest, "00001-of-");
        Match match = !ends                                            ? WITHIN_PATH
                      : at - words >= 3 && starts_with(at - 3, "-ud-") ? DYNAMIC
                                                                       : ENDS_NAME;
        best = match > best ? match : best;
    }
    // A label without a digit, such as I-Compact, matches only at the end of the name. A label that starts
    // with a suffix word, such as K_M, is only the tail of a quantisation's name, and never matches.
    bool is_label = best >= DYNAMIC && !among(copy_n(a, wanted + 1, strcspn(wanted + 1, "-")), SUFFIX_WORDS);
    return strpbrk(wanted, "0123456789") || is_label ? best : NO_MATCH;
}

// Chooses between two matches when one has a longer label: "Compact" means Model-Compact.gguf, and not
// Model-I-Compact.gguf.
static bool find_quantisation(Arena *a, PinnedFiles listed, const char *repository, const char *kind,
                              const char **name, Error *err) {
    Strings files = {0}, found = {0};
    EACH (file, listed) {
        bool is_later_part = contains(file->name, "-of-0") && !contains(file->name, "-00001-of-");
        if (ends_with(file->name, ".gguf") && !is_later_part && !contains(words_of(a, file->name), "mmproj"))
            PUSH(a, files, file->name);
    }
    Match best = WITHIN_PATH;
    EACH (file, files) {
        Match match = match_of(a, *file, kind);
        if (match < best || is_draft_head(a, *file, files))
            continue;
        found.count = match > best ? 0 : found.count;
        best = match;
        PUSH(a, found, *file);
    }
    if (found.count == 1) {
        *name = found.at[0];
        return true;
    }
    Strings named = found.count ? found : files;
    named.count = named.count < MAX_NAMED ? named.count : MAX_NAMED;
    return FAIL(err, STATUS_INPUT,
                "%s has %zu models of the quantisation %s, apart from any draft head. Write hf:%s/FILE with "
                "one of: %s",
                repository, found.count, kind, repository, named.count ? join(a, named, ", ") : "none");
}

// Rewrites OWNER/REPO@REVISION/FILE, which the hub's own tools use, as OWNER/REPO/FILE@REVISION.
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

static const char *percent_decoded(Arena *a, const char *text) {
    Buffer b = {.arena = a};
    while (*text) {
        bool is_escape = *text == '%' && strspn(text + 1, "0123456789abcdefABCDEF") >= 2;
        char byte = (char)(is_escape ? strtol(copy_n(a, text + 1, 2), NULL, 16) : *text);
        buffer_add_bytes(&b, &byte, 1);
        text += is_escape ? 3 : 1;
    }
    return buffer_text(&b);
}

const char *hub_spelling(Arena *a, const char *typed) {
    const char *bare = starts_with(typed, "http") ? or_else(text_after(typed, "://"), typed) : typed;
    bool is_address = among(copy_n(a, bare, strcspn(bare, "/")), "huggingface.co www.huggingface.co hf.co");
    if (!is_address) {
        const char *repository = copy_n(a, typed, strcspn(typed, ":")), *name = text_after(repository, "/");
        return contains(typed, ":") && name && !contains(name, "/") && is_alnum(*typed)
                   ? format(a, "hf:%s", typed)
                   : typed;
    }
    const char *path = or_else(text_after(bare, "/"), ""), *shown = text_after(path, "show_file_info=");
    shown = shown ? percent_decoded(a, copy_n(a, shown, strcspn(shown, "&"))) : NULL;
    Strings parts = split(a, copy_n(a, path, strcspn(path, "?#")), '/');
    if (parts.count < 4 || !among(parts.at[2], "blob resolve tree"))
        return format(a, "hf:%s%s%s", join(a, parts, "/"), shown ? "/" : "", or_else(shown, ""));
    const char *file = or_else(
        shown, percent_decoded(a, join(a, (Strings){.at = parts.at + 4, .count = parts.count - 4}, "/")));
    return format(a, "hf:%s/%s/%s%s%s", parts.at[0], parts.at[1], file, equal(parts.at[3], "main") ? "" : "@",
                  equal(parts.at[3], "main") ? "" : parts.at[3]);
}

bool hub_pin(Arena *a, const Cache *cache, const char *typed, ModelPin *pin, Error *err) {
    const char *address = with_revision_last(a, starts_with(typed, "//") ? typed + 2 : typed);
    const char *path = copy_n(a, address, strcspn(address, "@")),
               *file = text_after(text_after(path, "/"), "/");
    const char *kind = file ? NULL : text_after(path, ":"), *rest = or_else(file, kind);
    pin->repository = rest ? copy_n(a, path, (size_t)(rest - path) - 1) : "";
    pin->revision = percent_decoded(a, or_else(text_after(address, "@"), "main"));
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
                    "Hugging Face names no commit for the revision %s; give the commit after the @",
                    pin->revision);
    if (kind && !find_quantisation(a, listed, pin->repository, kind, &file, err))
        return false;
    for (int i = 0; i < split_gguf_parts(file); i++)
        if (!pin_listed(a, listed, split_gguf_part(a, file, i), pin, err))
            return false;
    return true;
}
