// Files and folders. Paths and contents that are returned belong to the arena.
#pragma once

#include "base/error.h"
#include "base/text.h"

#define MIB ((size_t)1 << 20)

// POSIX's names for a file's times.
#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

// Reads a file of at most `limit` bytes. A pipe is fine.
bool read_file(Arena *a, const char *path, size_t limit, Bytes *out, Error *err);
// The same for an open descriptor, which stays open. `expected` saves regrowing the buffer.
bool read_descriptor(Arena *a, int fd, const char *name, size_t expected, size_t limit, Bytes *out,
                     Error *err);
// Reads a file that a person may have saved; see normalized().
bool read_text(Arena *a, const char *path, size_t limit, const char **out, Error *err);

// Like read_text, but gives `fallback` if the file can't be read.
const char *read_text_or(Arena *a, const char *path, size_t limit, const char *fallback);

// Freeing the arena will close the descriptor.
void close_with_arena(Arena *a, int fd);

bool write_all(int fd, const void *bytes, size_t size);
// Not durable until sync_path.
bool write_file(const char *path, Bytes contents, Error *err);
// All or nothing, and durable on return.
bool replace_file(const char *path, Bytes contents, Error *err);
// Flushes a file, or a folder's entries. `to_medium` also empties the drive's own cache on macOS.
bool sync_path(const char *path, bool to_medium, Error *err);
bool move_path(const char *from, const char *to, Error *err);

bool make_folders(const char *path, Error *err);
// Only its owner may read the last of them.
bool make_private_folder(const char *path, Error *err);
// A new folder with a short name under /tmp, removed when the arena is freed.
bool make_temporary_folder(Arena *a, const char **path, Error *err);
// Removes the folders of that kind whose process was killed before it could.
void sweep_temporary_folders(void);
// Removes what an interrupted write or removal of ours left in the folder.
void sweep_folder(const char *folder);
// The hidden name beside `path` under which this process writes or removes it.
const char *aside_path(Arena *a, const char *path);
// Follows no link. Whatever can't be removed stays.
void remove_tree(const char *path);
// Sorted names, without "." and "..".
bool list_folder(Arena *a, const char *path, Strings *names, Error *err);
// Like list_folder, with no names for a folder that can't be read.
Strings names_in(Arena *a, const char *folder);

// True for a dangling link too.
bool path_exists(const char *path);
bool is_folder(const char *path);
bool is_file(const char *path);
// Whether some process holds an exclusive flock on the file.
bool is_locked(const char *path);
// False if the file can't be read.
bool file_starts_with(const char *path, const char *magic);
// NAN when it can't be read.
double file_size(const char *path);
double free_space(const char *folder);

const char *path_join(Arena *a, const char *folder, const char *name);
const char *parent_of(Arena *a, const char *path);
const char *base_name(const char *path);
// With a leading ~ replaced by $HOME.
const char *in_home(Arena *a, const char *path);
// Against the working folder, without trailing slashes. NULL stays NULL.
const char *absolute(Arena *a, const char *path);
// With every link followed; NULL if it does not exist.
const char *resolved(Arena *a, const char *path);
// Where a file written to `path` would be, whether or not it or its folders exist yet.
const char *real_place(Arena *a, const char *path);
// What a symbolic link itself says; NULL if it is none.
const char *link_target(Arena *a, const char *path);
// Relative, printable, and with no empty, "." or ".." part.
bool stays_inside(const char *path);
// Searches PATH; NULL if absent.
const char *find_program(Arena *a, const char *name);
const char *own_executable(Arena *a);
// Where PATH finds this very program, perhaps through a link; or NULL.
const char *own_place_in_path(Arena *a);
const char *own_host_name(Arena *a);
// NULL when unset or empty.
const char *environment(const char *name);
