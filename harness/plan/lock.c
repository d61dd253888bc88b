#include "plan/lock.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/json_read.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

bool is_plain_name(const char *name) {
    return made_of(name, "._-") && is_alnum(*name) && strlen(name) <= 48;
}

static const char *const first_part_shape = "-00001-of-NNNNN.gguf";

int split_gguf_parts(const char *path) {
    size_t size = strlen(path), ending = strlen(first_part_shape);
    if (size < ending || !starts_with(path + size - ending, "-00001-of-") || !ends_with(path, ".gguf"))
        return 1;
    double parts = leading_number(text_after(path + size - ending, "-of-"));
    return parts > 1 && parts < 1e5 ? (int)parts : 1;
}

const char *split_gguf_part(Arena *a, const char *first, int index) {
    if (!index || split_gguf_parts(first) == 1)
        return first;
    int stem = (int)(strlen(first) - strlen(first_part_shape));
    return format(a, "%.*s-%05d-of-%05d.gguf", stem, first, index + 1, split_gguf_parts(first));
}

static PinnedFile read_file_pin(JsonReader *r, const Json *entry, const char *name) {
    if (!stays_inside(name))
        json_fail(r, entry, "\"%s\" must be a relative file name, without \"..\"", name);
    return (PinnedFile){name, json_sha256(r, entry, "sha256"), json_whole(r, entry, "size", 0, 1e15, 0)};
}

static ModelPin read_model(JsonReader *r, const Json *entry) {
    ModelPin pin = {.name = entry->string, .folder = member(entry, "files")};
    json_keys(r, entry, pin.folder ? "files" : "file size sha256",
              pin.folder ? "repository revision generated selected" : "repository revision generated parts");
    pin.repository = json_string(r, entry, "repository", NULL);
    pin.revision = json_string(r, entry, "revision", pin.repository ? "main" : NULL);
    pin.generated = json_bool(r, entry, "generated", false);
    pin.selected = json_bool(r, entry, "selected", false);
    if (pin.repository && !(made_of(pin.repository, "._-/") && stays_inside(pin.repository)))
        json_fail(r, member(entry, "repository"), "\"repository\" must look like OWNER/NAME");
    if (pin.revision && !is_plain_name(pin.revision))
        json_fail(r, member(entry, "revision"), "\"revision\" must be a commit, or a branch without a slash");

    const Json *files = json_object(r, entry, "files"), *file;
    cJSON_ArrayForEach (file, files) {
        json_keys(r, file, "size sha256", "");
        PUSH(r->arena, pin.files, read_file_pin(r, file, file->string));
    }
    if (!pin.folder)
        PUSH(r->arena, pin.files, read_file_pin(r, entry, json_string(r, entry, "file", "")));
    const Json *parts = json_array(r, entry, "parts", 1000);
    cJSON_ArrayForEach (file, parts) {
        json_keys(r, file, "size sha256", "");
        if (!r->failed)
            PUSH(r->arena, pin.files,
                 read_file_pin(r, file,
                               split_gguf_part(r->arena, pin.files.at[0].name, (int)pin.files.count)));
    }
    if (!pin.files.count && !pin.repository)
        json_fail(r, entry, "\"%s\" needs pinned files or a repository", pin.name);
    return pin;
}

static BuildPin read_build(JsonReader *r, const Json *entry) {
    json_keys(r, entry, "", "version url archive_sha256 executable_sha256");
    BuildPin pin = {.name = entry->string,
                    .version = json_string(r, entry, "version", NULL),
                    .url = json_string(r, entry, "url", NULL),
                    .archive_sha256 = json_sha256(r, entry, "archive_sha256"),
                    .executable_sha256 = json_sha256(r, entry, "executable_sha256")};
    if (pin.url && !starts_with(pin.url, "https://") && !starts_with(pin.url, "http://"))
        json_fail(r, member(entry, "url"), "\"url\" must start with https:// or http://");
    return pin;
}

static void check_name(JsonReader *r, const Json *entry) {
    if (!is_plain_name(entry->string))
        json_fail(r, entry, "the name \"%s\" must be at most 48 letters, digits, dots and hyphens",
                  entry->string);
}

bool lock_parse(Arena *a, const char *name, const char *text, Lock *lock, Error *err) {
    JsonReader r;
    if (!json_open(&r, a, name, text, err))
        return false;
    json_keys(&r, r.root, "", "format models builds");
    if (json_int(&r, r.root, "format", 1, 1000, 1) != 1)
        json_fail(&r, member(r.root, "format"), "this lock is in a newer format; upgrade metalproof");

    const Json *models = json_object(&r, r.root, "models"), *builds = json_object(&r, r.root, "builds"),
               *entry;
    cJSON_ArrayForEach (entry, models) {
        check_name(&r, entry);
        size_t at = 0;
        while (at < lock->models.count && !equal(lock->models.at[at].name, entry->string))
            at++;
        if (at == lock->models.count)
            PUSH(a, lock->models, (ModelPin){0});
        // A generated model's bytes depend on this release's code, so a lock file can't replace its built-in
        // pin.
        ModelPin pin = read_model(&r, entry);
        if (!pin.generated || !lock->models.at[at].generated)
            lock->models.at[at] = pin;
    }
    cJSON_ArrayForEach (entry, builds) {
        check_name(&r, entry);
        size_t at = 0;
        while (at < lock->builds.count && !equal(lock->builds.at[at].name, entry->string))
            at++;
        if (at == lock->builds.count)
            PUSH(a, lock->builds, (BuildPin){0});
        lock->builds.at[at] = read_build(&r, entry);
    }
    return !r.failed;
}

static bool add_lock_file(Arena *a, const char *path, Lock *lock, Error *err) {
    const char *text;
    return read_text(a, path, MIB, &text, err) && lock_parse(a, path, text, lock, err);
}

bool lock_load(Arena *a, const char *path, Lock *lock, Error *err) {
    *lock = (Lock){0};
    if (!lock_parse(a, "models.lock (built in)", embedded("models.lock"), lock, err))
        return false;
    size_t built_in = lock->models.count;
    if (path_exists(LOCAL_LOCK) && !add_lock_file(a, "./" LOCAL_LOCK, lock, err))
        return false;
    for (size_t i = built_in; i < lock->models.count; i++)
        lock->models.at[i].is_local_only = true;
    return !path || add_lock_file(a, path, lock, err);
}

static bool check_all_parts_pinned(const ModelPin *pin, Error *err) {
    int parts = pin->folder ? 1 : split_gguf_parts(pin->files.at[0].name);
    return pin->folder || pin->files.count == (size_t)parts ||
           FAIL(err, STATUS_INPUT,
                "the lock pins %zu of the %d parts of \"%s\"; pin it again: metalproof models pin %s "
                "FIRST-PART",
                pin->files.count, parts, pin->name, pin->name);
}

bool lock_has_model(const Lock *lock, const char *name) {
    EACH (model, lock->models)
        if (equal(model->name, name))
            return true;
    return false;
}

bool lock_model(Arena *a, const Lock *lock, const char *name, const ModelPin **pin, Error *err) {
    Strings names = {0};
    EACH (model, lock->models) {
        *pin = model;
        if (equal(model->name, name))
            return check_all_parts_pinned(model, err);
        PUSH(a, names, model->name);
    }
    return FAIL(err, STATUS_INPUT,
                "the lock has no model \"%s\", only %s. If you pinned it in another folder, name that "
                "folder's models.lock with --lock. If not: metalproof models pin %s FILE",
                name, join(a, names, ", "), shell_quoted(a, name));
}

bool lock_build(Arena *a, const Lock *lock, const char *name, const BuildPin **pin, Error *err) {
    Strings names = {0};
    EACH (build, lock->builds) {
        *pin = build;
        if (equal(build->name, name))
            return true;
        PUSH(a, names, build->name);
    }
    return FAIL(err, STATUS_INPUT,
                "the lock has no build \"%s\", only %s. Name one of those, or add it in a --lock file", name,
                join(a, names, ", "));
}

void lock_put_build(Json *entry, const BuildPin *pin) {
    put_text(entry, "version", pin->version);
    put_text(entry, "url", pin->url);
    put_text(entry, "archive_sha256", pin->archive_sha256);
    put_text(entry, "executable_sha256", pin->executable_sha256);
}

void lock_put_model(Json *entry, const ModelPin *pin) {
    if (pin->generated)
        put_bool(entry, "generated", true);
    if (pin->selected)
        put_bool(entry, "selected", true);
    if (pin->repository) {
        put_text(entry, "repository", pin->repository);
        put_text(entry, "revision", pin->revision);
    }
    Json *files = pin->folder ? put_object(entry, "files") : NULL, *parts = NULL;
    EACH (file, pin->files) {
        Json *into = files ? put_object(files, file->name) : entry;
        if (!files && file == pin->files.at) {
            put_text(into, "file", file->name);
        } else if (!files) {
            parts = parts ? parts : put_array(entry, "parts");
            into = put_object(parts, NULL);
        }
        put_number(into, "size", file->size);
        put_text(into, "sha256", file->sha256);
    }
}

static bool add_to_file(Arena *a, const char *path, const ModelPin *pin, Error *err) {
    const char *text = "{\"format\": 1}";
    JsonReader r;
    if (path_exists(path) && !read_text(a, path, MIB, &text, err))
        return false;
    if (!json_open(&r, a, path, text, err))
        return false;
    lock_put_model(put_object(object_at(r.root, "models"), pin->name), pin);
    text = json_print(a, r.root);
    if (!lock_parse(a, path, text, &(Lock){0}, err))
        return false;
    return replace_file(or_else(resolved(a, path), path), bytes_of(text), err);
}

// Processes that pin at the same time must take turns. They lock the folder rather than the file, because
// each of them replaces the file.
bool lock_save_model(Arena *a, const char *path, const ModelPin *pin, Error *err) {
    int folder = open(parent_of(a, real_path(a, path)), O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return fail_on_path(err, STATUS_SYSTEM, "write", path, errno);
    flock(folder, LOCK_EX);
    bool saved = add_to_file(a, path, pin, err);
    close(folder);
    return saved;
}

const char *files_digest(Arena *a, Pairs files) {
    if (files.count <= 1)
        return files.count ? files.at[0].value : NULL;
    Strings names = {0};
    EACH (file, files)
        PUSH(a, names, file->key);
    sort_strings(names);
    Buffer listing = {.arena = a};
    EACH (name, names)
        buffer_addf(&listing, "%s  %s\n", or_else(pair_value(files, *name), "missing"), *name);
    return sha256(a, buffer_bytes(&listing));
}

const char *model_digest(Arena *a, const ModelPin *pin) {
    Pairs files = {0};
    EACH (file, pin->files)
        PUSH(a, files, (Pair){file->name, file->sha256});
    return files_digest(a, files);
}

const char *model_version(Arena *a, const ModelPin *pin) {
    return pin->repository ? format(a, "%s@%s", pin->repository, pin->revision) : NULL;
}

double model_size(const ModelPin *pin) {
    double size = pin->files.count ? 0 : NAN;
    EACH (file, pin->files)
        size += file->size;
    return size;
}

const char *first_changed_file(Pairs before, Pairs now) {
    for (size_t i = 0; i < before.count || i < now.count; i++) {
        if (i < before.count && !equal(pair_value(now, before.at[i].key), before.at[i].value))
            return before.at[i].key;
        if (i < now.count && !pair_value(before, now.at[i].key))
            return now.at[i].key;
    }
    return NULL;
}
