// Bundles as .tar.gz. The reader accepts ustar, with the pax and GNU extensions that GNU tar and bsdtar
// write. It reads straight into memory, and checks every size against a limit before using it.
#include "bundle/archive.h"

#include <stdio.h>
#include <string.h>

#define ZLIB_CONST
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK = 512, MAX_EXTENSION = 65536 };
enum {
    NAME_AT = 0,
    NAME_SIZE = 100,
    MODE_AT = 100,
    SIZE_AT = 124,
    CHECKSUM_AT = 148,
    TYPE_AT = 156,
    MAGIC_AT = 257,
    PREFIX_AT = 345,
    PREFIX_SIZE = 155
};
// The most that we decompress. Headers and skipped files (see is_litter) count too, since they also cost
// time.
static const size_t max_inflated = 2 * BUNDLE_MAX_BYTES;

typedef struct {
    Arena *arena;
    gzFile file;
    size_t inflated;
    char long_name[BUNDLE_MAX_NAME + 2]; // the next entry's name, from an extended header; or ""
    double long_size;                    // the next entry's size, from a pax header; or -1
} Reader;

static bool damaged(const char *how, Error *err) {
    return FAIL(err, STATUS_EVIDENCE, "the archive %s; get it again, or pack it with `metalproof pack`", how);
}

// Reads exactly `size` decompressed bytes. If `into` is NULL, they are discarded.
static bool pull(Reader *r, char *into, size_t size, Error *err) {
    if (size > max_inflated - r->inflated)
        return damaged("unpacks to over the limit of 64 MiB", err);
    r->inflated += size;
    char dropped[8192];
    while (size) {
        size_t step = into || size < sizeof dropped ? size : sizeof dropped;
        if (gzread(r->file, into ? into : dropped, (unsigned)step) != (int)step)
            return damaged("is cut short or corrupt", err);
        size -= step;
    }
    return true;
}

static size_t padding(size_t size) {
    return (BLOCK - size % BLOCK) % BLOCK;
}

static bool octal(const char *field, size_t width, size_t *value) {
    size_t at = 0;
    while (at < width && field[at] == ' ')
        at++;
    for (*value = 0; at < width && field[at] >= '0' && field[at] <= '7'; at++)
        *value = *value * 8 + (size_t)(field[at] - '0');
    return at == width || field[at] == ' ' || field[at] == '\0';
}

static size_t checksum(const char *header) {
    size_t sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += i >= CHECKSUM_AT && i < TYPE_AT ? ' ' : (unsigned char)header[i];
    return sum;
}

// Each pax record is "LENGTH key=value\n". A value may hold any byte, so the next record is found from
// LENGTH, not by searching for a newline.
static bool read_pax(Reader *r, char *data, size_t size, bool global, Error *err) {
    for (size_t at = 0; at < size;) {
        double length = leading_number(data + at);
        if (!(length > 3 && length <= (double)(size - at)) || data[at + (size_t)length - 1] != '\n')
            return damaged("has a malformed pax header", err);
        data[at + (size_t)length - 1] = '\0';
        const char *record = text_after(data + at, " ");
        bool names = starts_with(record, "path="), sizes = starts_with(record, "size=");
        if (starts_with(record, "GNU.sparse") || (global && (names || sizes)))
            return damaged("has a sparse file or a global name", err);
        if (names)
            snprintf(r->long_name, sizeof r->long_name, "%s", text_after(record, "="));
        if (sizes)
            r->long_size = leading_number(text_after(record, "="));
        at += (size_t)length;
    }
    return true;
}

static bool read_extension(Reader *r, char type, size_t size, Error *err) {
    if (size > MAX_EXTENSION)
        return damaged("has an extended header over the limit of 64 KiB", err);
    Arena scratch = {0};
    char *data = NEW(&scratch, char, size + 1);
    bool ok = pull(r, data, size, err);
    if (type == 'L')
        snprintf(r->long_name, sizeof r->long_name, "%s", data);
    else if (ok)
        ok = read_pax(r, data, size, type == 'g', err);
    arena_free(&scratch);
    return ok;
}

static bool read_member(Reader *r, const char *header, size_t size, Contents *contents, Error *err) {
    char whole[PREFIX_SIZE + NAME_SIZE + 2], type = header[TYPE_AT];
    bool prefixed = memcmp(header + MAGIC_AT, "ustar", 6) == 0 && header[PREFIX_AT];
    if (*r->long_name)
        snprintf(whole, sizeof whole, "%s", r->long_name);
    else
        snprintf(whole, sizeof whole, "%.*s%s%.*s", prefixed ? PREFIX_SIZE : 0, header + PREFIX_AT,
                 prefixed ? "/" : "", NAME_SIZE, header + NAME_AT);
    if (strlen(whole) > BUNDLE_MAX_NAME || (r->long_size != -1 && r->long_size != (double)size))
        return damaged("has an entry whose name or size is over the limit", err);
    *r->long_name = '\0';
    r->long_size = -1;
    if (type == '5' && ends_with(whole, "/") && strlen(whole) > 1)
        whole[strlen(whole) - 1] = '\0';
    const char *name = whole;
    while (starts_with(name, "./"))
        name += 2;

    if (type == '5' && !size && equal(name, "."))
        return true;
    if (!contents_admit(contents, name, size, err))
        return false;
    if (type == '5' && !size)
        return true;
    if (type != '0' && type != '\0')
        return FAIL(err, STATUS_EVIDENCE, "%s is a link, device or pipe; a bundle holds only regular files",
                    name);
    char *data = is_litter(name) ? NULL : NEW(r->arena, char, size + 1);
    if (data)
        contents_add(r->arena, contents, text_copy(r->arena, name), (Bytes){data, size});
    return pull(r, data, size, err);
}

// Only zeros may follow the end, and reading them all makes zlib check its own checksum.
static bool read_trailer(Reader *r, Error *err) {
    char block[BLOCK];
    int got, problem = Z_OK;
    while ((got = gzread(r->file, block, BLOCK)) > 0) {
        r->inflated += (size_t)got;
        if (r->inflated > max_inflated || block[0] || memcmp(block, block + 1, (size_t)got - 1) != 0)
            return damaged("goes on past its end", err);
    }
    gzerror(r->file, &problem);
    return problem == Z_OK || damaged("is cut short or corrupt", err);
}

static bool read_members(Reader *r, Contents *contents, Error *err) {
    for (;;) {
        char header[BLOCK];
        size_t size, sum;
        if (!pull(r, header, BLOCK, err))
            return false;
        if (!header[0] && memcmp(header, header + 1, BLOCK - 1) == 0)
            return read_trailer(r, err);
        if (!octal(header + CHECKSUM_AT, 8, &sum) || sum != checksum(header) ||
            !octal(header + SIZE_AT, 12, &size))
            return damaged("has a malformed header", err);
        char type = header[TYPE_AT];
        bool extension = type == 'x' || type == 'g' || type == 'L';
        if (extension && !read_extension(r, type, size, err))
            return false;
        if (!extension && !read_member(r, header, size, contents, err))
            return false;
        if (!pull(r, NULL, padding(size), err))
            return false;
    }
}

// If all entries are under one top folder, as in an archive of runs/BUNDLE, this removes that folder from
// their names. Otherwise it returns false.
static bool drop_common_folder(Contents *contents) {
    const char *first = contents->entries.count ? contents->entries.at[0].name : "";
    size_t size = strcspn(first, "/") + 1;
    if (!first[size - 1])
        return false;
    EACH (entry, contents->entries)
        if (strncmp(entry->name, first, size) != 0)
            return false;
    EACH (entry, contents->entries)
        entry->name += size;
    return true;
}

bool archive_read(Arena *a, const char *path, Contents *contents, Error *err) {
    Reader reader = {.arena = a, .file = gzopen(path, "rbe"), .long_size = -1};
    if (!reader.file)
        return FAIL(err, STATUS_INPUT, "cannot read %s; check its permissions", path);
    // Safari unzips a download, so a plain tar is fine too.
    bool plain = gzdirect(reader.file), ok = read_members(&reader, contents, err);
    gzclose(reader.file);
    if (!ok && plain && reader.inflated <= BLOCK && !ends_with(path, ".tar"))
        return FAIL(err, STATUS_INPUT, "%s is not a bundle; name a bundle's folder or its .tar.gz", path);
    while (drop_common_folder(contents))
        continue;
    return ok;
}

static void deflate_into(Buffer *out, z_stream *stream, const void *bytes, size_t size, int flush) {
    stream->next_in = bytes;
    stream->avail_in = (uInt)size;
    do {
        unsigned char chunk[16384];
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        deflate(stream, flush);
        buffer_add_bytes(out, chunk, sizeof chunk - stream->avail_out);
    } while (stream->avail_out == 0);
}

static const char zeros[2 * BLOCK];

// Fills in a tar header, which must be zeroed beforehand. A name that is too long is truncated.
static void fill_header(char *header, const char *folder, const char *name, size_t size, unsigned mode,
                        char type) {
    memcpy(header + NAME_AT, name, strnlen(name, NAME_SIZE - 1));
    snprintf(header + PREFIX_AT, PREFIX_SIZE, "%s", folder);
    // Mode, owner, group, size and time, each ending in a NUL. The time is the first day of 2000.
    snprintf(header + MODE_AT, CHECKSUM_AT - MODE_AT, "%07o%c%07o%c%07o%c%011llo%c%011o", mode & 0777, 0, 0,
             0, 0, 0, (unsigned long long)size & 077777777777, 0, 946684800);
    header[TYPE_AT] = type;
    snprintf(header + MAGIC_AT, 9, "ustar%c00", 0);
    snprintf(header + CHECKSUM_AT, 8, "%07o", (unsigned)checksum(header) & 0777777);
}

// A pax record is "LENGTH KEY=VALUE\n", where the length includes its own digits.
static const char *pax_record(Arena *a, const char *key, const char *value) {
    size_t rest = strlen(key) + strlen(value) + strlen(" =\n"), length = rest;
    while (length != rest + strlen(format(a, "%zu", length)))
        length++;
    return format(a, "%zu %s=%s\n", length, key, value);
}

static bool pack_file(Arena *a, int out, const TreeFile *file) {
    char extension[BLOCK] = {0}, header[BLOCK] = {0}, chunk[65536];
    // Without hdrcharset=BINARY, BSD's tar refuses an accented name in the C locale.
    const char *records =
        format(a, "%s%s%s", pax_record(a, "hdrcharset", "BINARY"), pax_record(a, "path", file->name),
               pax_record(a, "size", format(a, "%zu", file->size)));
    fill_header(extension, "", "pax", strlen(records), 0600, 'x');
    fill_header(header, "", file->name, file->size, 0700, file->is_empty_folder ? '5' : '0');
    int in = open(file->path, O_RDONLY | O_CLOEXEC);
    bool ok = in >= 0 && write_all(out, extension, BLOCK) && write_all(out, records, strlen(records)) &&
              write_all(out, zeros, padding(strlen(records))) && write_all(out, header, BLOCK);
    for (size_t left = file->size; ok && left;) {
        ssize_t got = read(in, chunk, left < sizeof chunk ? left : sizeof chunk);
        ok = got > 0 && write_all(out, chunk, (size_t)got);
        left -= ok ? (size_t)got : 0;
    }
    if (in >= 0)
        close(in);
    return ok && write_all(out, zeros, padding(file->size));
}

bool archive_pack_files(TreeFiles files, const char *path, Error *err) {
    int out = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const char *failed = out < 0 ? path : NULL;
    EACH (file, files) {
        Arena a = {0};
        failed = failed || pack_file(&a, out, file) ? failed : file->path;
        arena_free(&a);
    }
    failed = failed || write_all(out, zeros, sizeof zeros) ? failed : path;
    if (out >= 0 && close(out) != 0)
        failed = or_else(failed, path);
    return !failed ||
           FAIL(err, STATUS_SYSTEM, "cannot pack %s into %s; check that file, and make room in the cache",
                failed, path);
}

bool archive_write(Arena *a, const Contents *contents, const char *folder, Bytes *archive, Error *err) {
    enum { GZIP_WRAPPER = 16, OS_UNKNOWN = 255 };
    EACH (entry, contents->entries)
        if (strlen(entry->name) >= NAME_SIZE)
            return FAIL(err, STATUS_INPUT, "the name %s is too long for a tar header", entry->name);
    z_stream stream = {0};
    gz_header wrapper = {.os = OS_UNKNOWN};
    if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return FAIL(err, STATUS_SYSTEM, "zlib did not start");
    deflateSetHeader(&stream, &wrapper);

    Buffer out = {.arena = a};
    EACH (entry, contents->entries) {
        char header[BLOCK] = {0};
        fill_header(header, folder, entry->name, entry->bytes.size, 0644, '0');
        deflate_into(&out, &stream, header, BLOCK, Z_NO_FLUSH);
        deflate_into(&out, &stream, entry->bytes.data, entry->bytes.size, Z_NO_FLUSH);
        deflate_into(&out, &stream, zeros, padding(entry->bytes.size), Z_NO_FLUSH);
    }
    deflate_into(&out, &stream, zeros, sizeof zeros, Z_FINISH);
    deflateEnd(&stream);
    *archive = buffer_bytes(&out);
    return true;
}

const char *unpacked_name(Arena *a, const char *name) {
    Strings endings = STRINGS(".tar.gz", ".tgz", ".tar");
    EACH (ending, endings)
        if (ends_with(name, *ending))
            return without_suffix(a, name, *ending);
    return name;
}
