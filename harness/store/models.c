#include "store/models.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/system.h"
#include "base/tree.h"
#include "store/download.h"
#include "store/hub.h"
#include "store/kernel_models.h"

#include <math.h>
#include <unistd.h>

enum { MAX_FOLDER_FILES = 1000, MAX_FOLDER_DEPTH = 8 };

Pairs file_hashes(Arena *a, Files files) {
    Pairs hashes = {0};
    EACH (file, files)
        PUSH(a, hashes, (Pair){file->name, file->sha256});
    return hashes;
}

// The model's path, given the folder that holds its files. It is that folder, or the model's first file.
static const char *model_in(Arena *a, const ModelPin *pin, const char *folder) {
    return pin->folder ? folder : path_join(a, folder, pin->files.at[0].name);
}

static const char *own_folder(Arena *a, const Cache *cache, const ModelPin *pin) {
    return format(a, "%s/models/%s-%.12s", cache->folder, pin->name,
                  pin->files.count ? model_digest(a, pin) : pin->revision);
}

const char *model_destination(Arena *a, const Cache *cache, const ModelPin *pin) {
    return model_in(a, pin, own_folder(a, cache, pin));
}

static const char *pinned_path(Arena *a, const Cache *cache, const ModelPin *pin) {
    return format(a, "%s/places/%s", cache->folder, or_else(model_digest(a, pin), "none"));
}

static const char *hub_cache_folder(Arena *a, const ModelPin *pin) {
    const char *hub = or_else(environment("HF_HUB_CACHE"), path_join(a, hub_home(a), "hub"));
    return format(a, "%s/models--%s", hub, replace_all(a, pin->repository, "/", "--"));
}

// Where one of the pin's files is, in the model at `path`.
static const char *file_in(Arena *a, const ModelPin *pin, const char *path, const PinnedFile *file) {
    return pin->folder ? path_join(a, path, file->name)
                       : split_gguf_part(a, path, (int)(file - pin->files.at));
}

static bool looks_whole(Arena *a, const ModelPin *pin, const char *path) {
    if (!path || (pin->folder && !is_folder(path)))
        return false;
    EACH (file, pin->files)
        if (file_size(file_in(a, pin, path, file)) != file->size)
            return false;
    return true;
}

const char *model_find(Arena *a, const Cache *cache, const ModelPin *pin) {
    Strings candidates = {0};
    PUSH(a, candidates, model_destination(a, cache, pin));
    PUSH(a, candidates, link_target(a, pinned_path(a, cache, pin)));
    if (pin->repository) {
        const char *hub = hub_cache_folder(a, pin);
        const char *commit =
            read_text_or(a, format(a, "%s/refs/%s", hub, pin->revision), 1024, pin->revision);
        PUSH(a, candidates, model_in(a, pin, format(a, "%s/snapshots/%s", hub, rest_of_line(a, commit))));
        // The same bytes may have been fetched at another revision.
        if (!pin->folder)
            PUSH(a, candidates, format(a, "%s/blobs/%s", hub, pin->files.at[0].sha256));
    }
    EACH (candidate, candidates)
        if (looks_whole(a, pin, *candidate))
            return *candidate;
    return NULL;
}

bool model_is_download(Arena *a, const Cache *cache, const ModelPin *pin, const char *path) {
    const char *found = model_find(a, cache, pin);
    return found && equal(resolved(a, found), resolved(a, path));
}

static bool is_hidden(const char *name) {
    return *name == '.';
}

// Links are followed, since the Hugging Face cache is made of them.
static bool list_files(Arena *a, const char *folder, Files *files, Error *err) {
    static const TreeLimits limits = {.max_entries = MAX_FOLDER_FILES,
                                      .max_depth = MAX_FOLDER_DEPTH,
                                      .status = STATUS_INPUT,
                                      .follow_links = true,
                                      .skip = is_hidden};
    TreeFiles found;
    if (!tree_list(a, folder, &limits, &found, err)) {
        error_append(err, "; name the model's own folder");
        return false;
    }
    EACH (file, found)
        PUSH(a, *files, (File){.name = file->name, .path = file->path});
    return true;
}

static bool hash_files(Arena *a, const Cache *cache, Files files, Error *err) {
    EACH (file, files)
        if (!cache_hash(a, cache, file->path, &file->sha256, err))
            return false;
    return true;
}

// The error suggests removing the file only if it is a copy in our cache, never if it is the user's own.
static bool wrong_model(const Cache *cache, const Model *model, const char *why, Error *err) {
    return FAIL(err, STATUS_SYSTEM, "%s is not the pinned model \"%s\": %s. %s", model->path,
                model->pin->name, why,
                starts_with(model->path, cache->folder)
                    ? "Remove this copy. The next run, or `metalproof models fetch`, gets the model again"
                    : "Put the pinned one back. To measure this one instead, name it in a new `metalproof "
                      "run`, or pin it for a plan with `metalproof models pin`");
}

// A model whose pin has no hashes must keep the hash that it had when it was first downloaded. Only a
// download records that hash. A folder of the user's own is just compared with it.
static bool check_first_use(Arena *a, const Cache *cache, const Model *model, Error *err) {
    const ModelPin *pin = model->pin;
    bool is_download = model_is_download(a, cache, pin, model->path);
    Cache record = *cache;
    record.read_only |= !is_download;
    if (cache_first_use(a, &record, format(a, "%s-%.12s", pin->name, pin->revision),
                        files_digest(a, file_hashes(a, model->files)), err))
        return true;
    return !is_download && wrong_model(cache, model, "its hash is not that of the download", err);
}

bool model_check(Arena *a, const Cache *cache, const ModelPin *pin, const char *path, Model *model,
                 Error *err) {
    *model = (Model){.pin = pin, .path = absolute(a, path)};
    if (pin->folder ? !is_folder(path) : !is_file(path))
        return wrong_model(cache, model, pin->folder ? "there is no such folder" : "there is no such file",
                           err);
    if (pin->folder && !pin->selected && !list_files(a, model->path, &model->files, err))
        return false;
    EACH (pinned, pin->files)
        if (!pin->folder || pin->selected)
            PUSH(a, model->files,
                 (File){.name = pin->folder ? pinned->name : base_name(pinned->name),
                        .path = file_in(a, pin, model->path, pinned)});

    // The sizes are checked first, since that catches most wrong files without a minute of hashing.
    EACH (pinned, pin->files) {
        double size = file_size(file_in(a, pin, path, pinned));
        if (size != pinned->size)
            return wrong_model(cache, model,
                               isnan(size) ? format(a, "%s is missing", pinned->name)
                                           : format(a, "the size of %s is %.0f bytes, not %.0f", pinned->name,
                                                    size, pinned->size),
                               err);
    }
    if (!hash_files(a, cache, model->files, err))
        return false;
    if (!model->files.count)
        return wrong_model(cache, model, "the folder is empty", err);
    if (!pin->files.count)
        return check_first_use(a, cache, model, err);

    EACH (file, model->files) {
        const char *expected = NULL;
        EACH (pinned, pin->files)
            if (equal(pin->folder ? pinned->name : base_name(pinned->name), file->name))
                expected = pinned->sha256;
        if (!equal(file->sha256, expected))
            return wrong_model(
                cache, model,
                expected ? format(a, "the hash of %s is %s, not %s", file->name, file->sha256, expected)
                         : format(a, "%s is not among its files", file->name),
                err);
    }
    return true;
}

static bool generate_model(Arena *a, const ModelPin *pin, const char *folder, Error *err) {
    bool ok = make_folders(folder, err);
    EACH (file, pin->files) {
        Arena scratch = {0};
        Bytes bytes =
            pin->folder ? kernel_model_generate(&scratch, file->name) : rehearsal_model_generate(&scratch);
        ok = ok && replace_file(path_join(a, folder, file->name), bytes, err);
        arena_free(&scratch);
    }
    return ok;
}

static bool fetch_model(Arena *a, const Cache *cache, const ModelPin *pin, Error *err) {
    const char *folder = own_folder(a, cache, pin), *partial = format(a, "%s.partial", folder);
    if (pin->generated)
        return generate_model(a, pin, folder, err);
    if (!pin->repository && contains(link_target(a, pinned_path(a, cache, pin)), "/blobs/sha256-"))
        return FAIL(err, STATUS_SYSTEM,
                    "Ollama has changed or removed a part of this model. Certify it as it is now: metalproof "
                    "run ollama:NAME");
    if (!pin->repository)
        return FAIL(err, STATUS_SYSTEM,
                    "the pinned file \"%s\" is missing, and the lock names no repository for it. Put it back "
                    "at %s, or pin it again. A model can also be named with --model",
                    pin->name, or_else(link_target(a, pinned_path(a, cache, pin)), "its old place"));

    PinnedFiles files = pin->files;
    if (!files.count && !hub_list(a, cache, pin->repository, &(const char *){pin->revision}, &files, err))
        return false;
    EACH (file, files) {
        Download request = {
            .url = hub_url(a, format(a, "%s/resolve/%s/%s", pin->repository, pin->revision, file->name)),
            .path = path_join(a, partial, file->name),
            .sha256 = file->sha256,
            .size = file->size,
            .from_hub = true};
        if (!is_file(request.path) && !download(a, cache, &request, err))
            return false;
    }
    remove_tree(folder);
    return move_path(partial, folder, err);
}

bool model_obtain(Arena *a, const Cache *cache, const ModelPin *pin, const char *given, Model *model,
                  Error *err) {
    const char *path = given ? given : model_find(a, cache, pin);
    if (!path) {
        Arena scratch = {0};
        bool fetched = fetch_model(&scratch, cache, pin, err);
        arena_free(&scratch);
        if (!fetched)
            return false;
        path = model_destination(a, cache, pin);
    }
    return model_check(a, cache, pin, path, model, err);
}

bool model_list_parts(Arena *a, const char *first, Files *files, Error *err) {
    for (int i = 0; i < split_gguf_parts(first); i++) {
        const char *path = split_gguf_part(a, first, i);
        if (!is_file(path))
            return FAIL(err, STATUS_INPUT, "%s is missing; put every part beside the first", path);
        PUSH(a, *files, (File){.name = base_name(path), .path = path});
    }
    return true;
}

bool model_pin(Arena *a, const Cache *cache, const char *path, ModelPin *pin, Error *err) {
    Files files = {0};
    path = absolute(a, path);
    const char *name = base_name(path);
    if (ends_with(name, ".gguf") && contains(name, "-of-0") && !contains(name, "-00001-of-"))
        return FAIL(err, STATUS_INPUT, "%s is a later part of a split model; name its first part, -00001-of-",
                    path);
    if (is_file(path) && !model_list_parts(a, path, &files, err))
        return false;
    if (is_folder(path) && !list_files(a, path, &files, err))
        return false;
    return model_pin_files(a, cache, path, files, pin, err);
}

Model model_foresee(Arena *a, const Cache *cache, const ModelPin *pin, const char *given) {
    Model model = {.pin = pin,
                   .path =
                       or_else(or_else(given, model_find(a, cache, pin)), model_destination(a, cache, pin))};
    EACH (file, pin->files)
        PUSH(a, model.files,
             (File){.name = file->name, .path = file_in(a, pin, model.path, file), .sha256 = file->sha256});
    if (!model.files.count) // the files are unknown until the hub is asked for its listing
        PUSH(a, model.files, (File){.name = "FILE", .path = model.path});
    return model;
}

bool model_pin_files(Arena *a, const Cache *cache, const char *path, Files files, ModelPin *pin, Error *err) {
    pin->folder = is_folder(path);
    if (!hash_files(a, cache, files, err))
        return false;
    if (!files.count)
        return FAIL(err, STATUS_INPUT, "%s is neither a file nor a folder with files in it; check the path",
                    path);
    EACH (file, files)
        PUSH(a, pin->files, (PinnedFile){file->name, file->sha256, file_size(file->path)});

    if (cache->read_only)
        return true;
    // The model's path is private and only valid on this machine, so it is kept as a link in the cache and
    // not in the lock.
    const char *candidate = pinned_path(a, cache, pin);
    unlink(candidate);
    if (!make_folders(parent_of(a, candidate), err))
        return false;
    // The parent is resolved, because a link with ".." in it would break if the working folder moved.
    path = path_join(a, or_else(resolved(a, parent_of(a, path)), parent_of(a, path)), base_name(path));
    return symlink(path, candidate) == 0 ||
           FAIL(err, STATUS_SYSTEM, "cannot create the link %s; check the permissions of the cache",
                candidate);
}
