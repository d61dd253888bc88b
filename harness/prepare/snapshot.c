#include "prepare/snapshot.h"

#include "base/clock.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"
#include "bundle/archive.h"
#include "remote/files.h"

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <unistd.h>

#define PACK_PREFIX ".metalproof-"
#define PRIVATE_PREFIX "private-"

// A folder with at least this many entries is packed.
enum { PACKED_FROM = 200 };
// A pack has about this many bytes. A folder that would need too many packs gets larger ones.
enum { PACK_MIB = 4, MOST_PACKS = 256 };

bool is_pack(const char *name) {
    return starts_with(name, PACK_PREFIX) && ends_with(name, ".tar");
}

bool is_pack_of_folders(const char *name) {
    return equal(name, PACK_PREFIX "folders.tar");
}

// Whether the entry can only be sent inside a tar. Our scripts read one name per line, so they can't take a
// name with odd characters. A name that looks like a pack's would be mistaken for one.
static bool needs_tar(const TreeFile *entry) {
    return !stays_inside(entry->name) || is_pack(entry->name);
}

bool needs_packing(TreeFiles entries) {
    EACH (entry, entries)
        if (needs_tar(entry))
            return true;
    return entries.count >= PACKED_FROM;
}

static bool is_private(const TreeFile *entry) {
    return entry->regular && !(entry->info.st_mode & (S_IRGRP | S_IROTH)) && entry->size < MIB;
}

TreeFile entry_for_file(const char *name, const char *path) {
    TreeFile entry = {.name = name, .path = path};
    entry.regular = stat(path, &entry.info) == 0 && S_ISREG(entry.info.st_mode);
    entry.size = (size_t)entry.info.st_size;
    return entry;
}

bool is_private_file(const char *path) {
    TreeFile entry = entry_for_file(path, path);
    return is_private(&entry);
}

// One file of the snapshot: a copy of one of the user's, or a tar of several.
typedef struct {
    const char *name;
    TreeFiles entries;
    bool is_private;
} Piece;
typedef LIST(Piece) Pieces;

static void add_pack(Arena *a, Pieces *pieces, const char *label, TreeFiles entries) {
    if (entries.count)
        PUSH(a, *pieces, (Piece){format(a, PACK_PREFIX "%s.tar", label), entries, is_private(entries.at)});
}

// Chooses a file's pack by the FNV-1a hash of its name, so that adding or editing one file changes one pack.
static size_t pack_for(const char *name, size_t packs) {
    uint32_t hash = 2166136261U;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    return (hash >> 8) % packs;
}

static Pieces divide(Arena *a, TreeFiles entries, bool packs) {
    size_t total = 0, small = 0, pack_size = PACK_MIB * MIB, count = 1;
    EACH (entry, entries)
        total += entry->size;
    // The size and the number of packs are powers of two, so that files stay in the same packs when a folder
    // grows a little.
    while (pack_size * MOST_PACKS < total)
        pack_size *= 2;
    EACH (entry, entries)
        small += entry->size < pack_size ? entry->size : 0;
    while (count * pack_size < small)
        count *= 2;

    Pieces pieces = {0};
    TreeFiles *groups = NEW(a, TreeFiles, count), secrets = {0}, folders = {0};
    EACH (entry, entries) {
        if (entry->regular && (!packs || (entry->size >= pack_size && !needs_tar(entry))))
            PUSH(a, pieces, (Piece){entry->name, {.at = entry, .count = 1}, is_private(entry)});
        else if (packs)
            PUSH(a,
                 *(!entry->regular     ? &folders
                   : is_private(entry) ? &secrets
                                       : &groups[pack_for(entry->name, count)]),
                 *entry);
    }
    for (size_t i = 0; i < count; i++)
        add_pack(a, &pieces, format(a, "%zu", i), groups[i]);
    add_pack(a, &pieces, "private", secrets);
    add_pack(a, &pieces, "folders", folders);
    return pieces;
}

// Returns the piece's name in the store, which is a hash of its files' inodes, sizes and times. The name
// changes whenever a file does, so a stored copy with that name is known to be up to date.
static const char *stored_name(Arena *a, const Cache *cache, const Piece *piece) {
    Arena scratch = {0};
    Buffer stamps = {.arena = &scratch};
    bool is_settled = !cache->rehash;
    double now = clock_wall();
    EACH (entry, piece->entries) {
        const struct stat *info = &entry->info;
        buffer_addf(&stamps, "%s %jx %jx %zu %jd.%ld %jd.%ld\n", is_pack(piece->name) ? entry->name : "",
                    (uintmax_t)info->st_dev, (uintmax_t)info->st_ino, entry->size,
                    (intmax_t)info->st_mtim.tv_sec, info->st_mtim.tv_nsec, (intmax_t)info->st_ctim.tv_sec,
                    info->st_ctim.tv_nsec);
        // The times of a file that changed just now can't be trusted, since a second write in the same tick
        // of the file system's clock would not alter them. Such a piece gets a random name.
        is_settled &= fabs(now - (double)info->st_ctim.tv_sec - (double)info->st_ctim.tv_nsec / 1e9) >
                      (info->st_ctim.tv_nsec ? 0.02 : 2);
    }
    buffer_add(&stamps, is_settled ? "" : random_token(&scratch));
    const char *name = format(a, "%s%.16s", piece->is_private ? PRIVATE_PREFIX : "",
                              sha256(&scratch, buffer_bytes(&stamps)));
    arena_free(&scratch);
    return name;
}

// A failure leaves nothing behind.
static bool make_copy(Arena *a, const Piece *piece, const char *path, Error *err) {
    const char *folder = parent_of(a, path), *aside = aside_path(a, path);
    if (make_private_folder(folder, err) &&
        (is_pack(piece->name) ? archive_pack_files(piece->entries, aside, err)
                              : clone_file(piece->entries.at->path, aside, err)) &&
        move_path(aside, path, err))
        return true;
    remove_tree(folder);
    return false;
}

static Store own_store(const Cache *cache, const char *guard) {
    return (Store){.target = &this_machine, .cache = cache, .folder = cache->folder, .guard = guard};
}

bool snapshot_take(Setup *setup, const char *source, TreeFiles entries, bool packs, ModelPin *pin,
                   Error *err) {
    Arena *a = setup->arena;
    const Cache *cache = setup->cache;
    const char *store = cache->folder;
    if (!cache->is_claimed && packs && !make_temporary_folder(a, &store, err))
        return false;
    Pieces pieces = divide(a, entries, packs);
    Strings names = {0}, lasting = {0};
    EACH (piece, pieces) {
        PUSH(a, names, stored_name(a, cache, piece));
        if (!piece->is_private)
            PUSH(a, lasting, LAST(names));
    }
    Store own = own_store(cache, NULL);
    if (cache->is_claimed && !store_claim(a, &own, format(a, "snapshot of %s", source), lasting, err))
        return false;
    EACH (piece, pieces) {
        const char *path = format(a, "%s/staged/%s/data", store, names.at[piece - pieces.at]), *hash;
        if (!cache->is_claimed && !is_pack(piece->name))
            path = piece->entries.at->path;
        else if (!is_file(path) && !make_copy(a, piece, path, err))
            return false;
        if (!cache_hash(a, cache, path, &hash, err))
            return false;
        PUSH(a, pin->files, (PinnedFile){piece->name, hash, file_size(path)});
        // If two files have the same bytes and one is private, both are treated as private.
        if (piece->is_private || !pair_value(setup->snapshot, hash))
            set_pair(a, &setup->snapshot, hash, path);
    }
    return true;
}

const char *snapshot_source(Arena *a, const char *key, const char *path) {
    // The key is part of the label because one folder can be copied twice: for a script's modules, and as an
    // argument of the command.
    return format(a, "%s %s", key, path);
}

bool snapshot_hold(const Setup *setup, const char *checkpoint, Error *err) {
    Arena *a = setup->arena;
    Store own = own_store(setup->cache, absolute(a, checkpoint));
    Strings names = {0};
    EACH (copy, setup->snapshot)
        PUSH(a, names, base_name(parent_of(a, copy->value)));
    return store_claim(a, &own, NULL, names, err);
}

bool snapshot_holds(const Setup *setup, const ModelPin *pin) {
    EACH (file, pin->files)
        if (!pair_value(setup->snapshot, file->sha256))
            return false;
    return pin->files.count && !pin->repository && !pin->generated;
}

bool snapshot_open(const Setup *setup, const ModelPin *pin, const char *given, Model *model, Error *err) {
    Arena *a = setup->arena;
    *model = (Model){.pin = pin, .path = or_else(given, pin->folder ? pin->name : pin->files.at->name)};
    EACH (pinned, pin->files) {
        File file = {.name = pinned->name, .path = pair_value(setup->snapshot, pinned->sha256)};
        file.is_private = starts_with(base_name(parent_of(a, file.path)), PRIVATE_PREFIX);
        if (!is_file(file.path) || !cache_hash(a, setup->cache, file.path, &file.sha256, err) ||
            !equal(file.sha256, pinned->sha256))
            return FAIL(err, STATUS_SYSTEM,
                        "the run's copy of %s, at %s, is gone or has changed. Start a new run", file.name,
                        file.path);
        PUSH(a, model->files, file);
    }
    return true;
}

void snapshots_sweep(const Cache *cache) {
    Store own = own_store(cache, NULL);
    if (cache->is_claimed)
        store_sweep(&own);
}
