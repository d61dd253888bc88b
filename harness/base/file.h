// Reading, writing and examining files. Paths and contents that are returned belong to the arena.
#pragma once

#include "base/error.h"
#include "base/text.h"

#define MIB ((size_t)1 << 20)

// macOS has its own names for these fields of struct stat, so we map POSIX's names to them.
#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

// Reads a file of at most `limit` bytes. A pipe is fine.
bool read_file(Arena *a, const char *path, size_t limit, Bytes *out, Error *err);
// Like read_file, for an open descriptor, which stays open. `expected` is the likely size, which saves
// regrowing the buffer.
bool read_descriptor(Arena *a, int fd, const char *name, size_t expected, size_t limit, Bytes *out,
                     Error *err);
// Reads a text file, and converts it to UTF-8 with LF line ends, whichever editor saved it.
bool read_text(Arena *a, const char *path, size_t limit, const char **out, Error *err);

// Like read_text, but gives `fallback` if the file can't be read.
const char *read_text_or(Arena *a, const char *path, size_t limit, const char *fallback);

// Freeing the arena will close the descriptor.
void close_with_arena(Arena *a, int fd);

bool write_all(int fd, const void *bytes, size_t size);
// The contents may not survive a power cut until sync_path is called.
bool write_file(const char *path, Bytes contents, Error *err);
// Replaces the file atomically. On return the new contents survive a power cut.
bool replace_file(const char *path, Bytes contents, Error *err);
// Flushes a file, or a folder's entries. `to_medium` also empties the drive's own cache on macOS.
bool sync_path(const char *path, bool to_medium, Error *err);
// Copies all of a regular file, and leaves the offset of `in` alone. On failure, errno has the cause.
bool copy_descriptor(int in, int out);
// Copies a file, as a clone where the file system can make one. `to` must not exist.
bool clone_file(const char *from, const char *to, Error *err);
bool move_path(const char *from, const char *to, Error *err);

// A hidden temporary path in the same folder as `path`, for this process to use while it writes or removes
// that file.
const char *aside_path(Arena *a, const char *path);

// True for a dangling link too.
bool path_exists(const char *path);
bool is_folder(const char *path);
bool is_file(const char *path);
// Whether some process holds an exclusive flock on the file.
bool is_locked(const char *path);
// False if the file can't be read.
bool file_starts_with(const char *path, const char *magic);
// The size in bytes, or NAN if the path is not a regular file that can be examined.
double file_size(const char *path);
