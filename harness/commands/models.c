// `models`: list, fetch, verify and pin what the lock names.
#include "store/models.h"
#include "base/json_write.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "base/stop.h"
#include "bundle/disk.h"
#include "commands/output.h"
#include "store/release.h"

typedef struct {
    Arena *arena;
    const Options *options;
    Cache cache;
    Lock lock;
    Document doc;
    Json *json;
} Models;

static bool list(Models *m, Error *err) {
    (void)err;
    Arena *a = m->arena;
    Table *table = doc_table(&m->doc, "lrlll", STRINGS("Model", "Size", "SHA-256", "Here", "Source"));
    Json *models = put_object(m->json, "models"), *builds = put_object(m->json, "builds");
    EACH (pin, m->lock.models) {
        const char *path = model_find(a, &m->cache, pin), *digest = model_digest(a, pin);
        table_row(&m->doc, table,
                  STRINGS(pin->name, digest ? human_size(a, model_size(pin)) : NULL,
                          digest ? format(a, "%.12s", digest) : "at first use", path ? "yes" : "no",
                          pin->generated ? "generated" : or_else(pin->repository, "pinned locally")));
        Json *entry = put_object(models, pin->name);
        lock_put_model(entry, pin);
        put_text(entry, "path", path);
    }
    table = doc_table(&m->doc, "llll", STRINGS("Build", "Version", "Executable", "Here"));
    EACH (pin, m->lock.builds) {
        const char *folder = release_folder(a, &m->cache, pin);
        table_row(&m->doc, table,
                  STRINGS(pin->name, pin->version,
                          pin->executable_sha256 ? format(a, "%.12s", pin->executable_sha256) : NULL,
                          !pin->url           ? NULL
                          : is_folder(folder) ? "yes"
                                              : "no"));
        Json *entry = put_object(builds, pin->name);
        lock_put_build(entry, pin);
        put_text(entry, "path", is_folder(folder) ? folder : NULL);
    }
    return true;
}

static bool found(Models *m, const char *path, const char *digest, const char *what) {
    doc_add(&m->doc, (Block){.kind = BANNER, .label = "ok", .text = format(m->arena, "%s %s", path, what)});
    put_text(m->json, "name", m->options->arguments.at[1]);
    put_text(m->json, "path", path);
    put_text(m->json, "sha256", digest);
    return true;
}

static bool obtain(Models *m, Error *err) {
    Arena *a = m->arena;
    Strings arguments = m->options->arguments;
    const char *name = arguments.at[1],
               *given = arguments.count > 2 ? arguments.at[2] : m->options->request.model;
    bool fetch = equal(arguments.at[0], "fetch");
    const BuildPin *build;
    const ModelPin *pin;
    Model model;
    catch_stop_signals();
    // `verify` must hash the file again, and not trust the hash that the cache remembers.
    m->cache.rehash = !fetch || m->options->request.rehash;
    if (fetch && !cache_claim(a, &m->cache, format(a, "fetching %s", name), err))
        return false;
    if (!lock_model(a, &m->lock, name, &pin, err)) {
        Error no_build;
        if (!lock_build(a, &m->lock, name, &build, &no_build))
            return false;
        const char *folder = release_folder(a, &m->cache, build);
        if (!fetch && !is_folder(folder))
            return FAIL(err, STATUS_SYSTEM,
                        "the build \"%s\" is not here; get it with: metalproof models fetch %s", name, name);
        if (!release_obtain(a, &m->cache, build, err))
            return false;
        return found(m, folder, build->executable_sha256, "has the pinned executable");
    }
    if (!fetch && !given && !pin->generated && !model_find(a, &m->cache, pin)) {
        given = model_destination(a, &m->cache, pin);
        if (!path_exists(given))
            return FAIL(err, STATUS_SYSTEM,
                        "the model \"%s\" is not here, or has the wrong size. Download it with `metalproof "
                        "models fetch %s`, or give the path of a copy after the model's name",
                        name, name);
    }
    if (!model_obtain(a, &m->cache, pin, given, &model, err))
        return false;
    return found(m, model.path, files_digest(a, file_hashes(a, model.files)),
                 pin->files.count ? "matches the lock"
                                  : "is as it was at first use; the lock has no hash for it");
}

static bool pin(Models *m, Error *err) {
    Arena *a = m->arena;
    const char *path = or_else(m->options->request.lock, LOCAL_LOCK);
    ModelPin fresh = {.name = m->options->arguments.at[1]};
    const ModelPin *old;
    if (!is_plain_name(fresh.name))
        return FAIL(err, STATUS_INPUT, "a model's name must be at most 48 letters, digits, dots and hyphens");
    if (!check_outside_bundles(a, path, err) ||
        !model_pin(a, &m->cache, m->options->arguments.at[2], &fresh, err))
        return false;
    // When a name is pinned again, its old download source is kept only if that source has these same bytes.
    if (lock_model(a, &m->lock, fresh.name, &old, err) && old->folder == fresh.folder &&
        (old->files.count ? equal(model_digest(a, old), model_digest(a, &fresh))
                          : model_is_download(a, &m->cache, old, m->options->arguments.at[2]))) {
        fresh.repository = old->repository;
        fresh.revision = old->revision;
        fresh.generated = old->generated;
        fresh.files = old->files.count ? old->files : fresh.files;
    }
    if (!lock_save_model(a, path, &fresh, err))
        return false;
    return found(m, path, model_digest(a, &fresh),
                 format(a, "pins \"%s\" as %s; %s", fresh.name, model_digest(a, &fresh),
                        m->options->request.lock ? format(a, "use it with --lock %s", shell_quoted(a, path))
                                                 : "every command in this folder uses it"));
}

int command_models(Arena *a, const Options *options, Error *err) {
    static const struct {
        const char *name;
        size_t least, most;
        bool (*act)(Models *, Error *);
    } actions[] = {
        {"list", 1, 1, list}, {"fetch", 2, 2, obtain}, {"verify", 2, 3, obtain}, {"pin", 3, 3, pin}};
    Models m = {.arena = a, .options = options, .doc.arena = a, .json = new_object(a)};
    for (size_t i = 0; i < COUNT(actions); i++) {
        if (!equal(options->arguments.at[0], actions[i].name) ||
            options->arguments.count < actions[i].least || options->arguments.count > actions[i].most)
            continue;
        const char *lock = options->request.lock;
        if (actions[i].act == pin && lock && !path_exists(lock))
            // `pin` will create this lock file.
            lock = NULL;
        if (!cache_find(a, &m.cache, err))
            return COMMAND_FAILED;
        if (!lock_load(a, lock, &m.lock, err))
            return COMMAND_FAILED;
        if (!actions[i].act(&m, err))
            return COMMAND_FAILED;
        m.doc.json = m.json;
        print_document(options, &m.doc);
        return STATUS_OK;
    }
    error_set(err, STATUS_INPUT, "models takes: list, fetch NAME, verify NAME [FILE], or pin NAME FILE");
    return COMMAND_FAILED;
}
