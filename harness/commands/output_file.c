#include "commands/output_file.h"

#include "base/encoding.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/system.h"
#include "bundle/disk.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

// The file's first 4 KiB. NULL if it can't be read, or is not text.
static const char *start_of(Arena *a, const char *path) {
    enum { ENOUGH = 4096 };
    char *start = NEW(a, char, ENOUGH + 1);
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    size_t size = fread(start, 1, ENOUGH, file);
    fclose(file);
    return strlen(start) == size ? normalized(a, (Bytes){start, size}) : NULL;
}

static bool is_junit(Arena *a, const char *path, const char *start) {
    (void)path;
    const char *root = starts_with(start, "<?xml") ? or_else(text_after(start, "?>"), "") : start;
    return starts_with(trimmed(a, root, strlen(root)), "<testsuite");
}

// Any text is valid Markdown. So a file counts as a summary only if its name ends as a Markdown file's does,
// if it is $GITHUB_STEP_SUMMARY, or if it starts as our own summaries do.
static bool is_summary(Arena *a, const char *path, const char *start) {
    const char *of_job = environment("GITHUB_STEP_SUMMARY");
    return among(or_else(strrchr(path, '.'), ""), ".md .MD .markdown") ||
           (of_job && equal(resolved(a, of_job), resolved(a, path))) ||
           (starts_with(start, "**") && contains(rest_of_line(a, start), "**: ")) ||
           (starts_with(start, "# ") && contains(start, "\n|---"));
}

static bool is_doctors(Arena *a, const char *path, const char *start) {
    (void)path;
    return starts_with(start, "metalproof ") && contains(rest_of_line(a, start), " doctor, ");
}

// /dev/stdout and /dev/stderr are written through the streams that we already have. Opening them again would
// truncate a log that the shell is appending to.
static FILE *own_stream(const char *path) {
    return equal(path, "/dev/stdout") ? stdout : equal(path, "/dev/stderr") ? stderr : NULL;
}

typedef struct {
    const char *option, *path, *kind;
    bool (*is_of_kind)(Arena *a, const char *path, const char *start);
} OutputFile;

static bool check_output_file(Arena *a, const OutputFile *file, Error *err) {
    if (!check_outside_bundles(a, file->path, err))
        return false;
    if (is_folder(file->path))
        return FAIL(err, STATUS_INPUT, "%s is a folder. %s takes the name of a file to write", file->path,
                    file->option);
    // A new or empty file, a pipe or a terminal has no contents that could be lost.
    if (!(file_size(file->path) > 0) || own_stream(file->path))
        return true;
    const char *start = start_of(a, file->path);
    return (start && file->is_of_kind(a, file->path, start)) ||
           FAIL(err, STATUS_INPUT,
                "%s takes the name of a file to write, and %s is not %s. It was left as it is. Put a new "
                "file's name after %s",
                file->option, file->path, file->kind, file->option);
}

bool check_output_files(Arena *a, const Options *options, Error *err) {
    const OutputFile files[] = {
        {"--junit", options->request.junit, "JUnit XML", is_junit},
        {"--summary", options->request.summary, "a Markdown summary", is_summary},
        {"--save", options->save, "a report of doctor's", is_doctors},
    };
    for (size_t i = 0; i < COUNT(files); i++)
        if (files[i].path && !check_output_file(a, &files[i], err))
            return false;
    const char *junit = options->request.junit, *summary = options->request.summary;
    return !junit || !summary || own_stream(junit) || !equal(real_path(a, junit), real_path(a, summary)) ||
           FAIL(err, STATUS_INPUT, "--junit and --summary name one file, %s. Give each a file of its own",
                junit);
}

bool write_output_file(Arena *a, const char *path, const char *text, WriteMode mode, Error *err) {
    if (!make_folders(parent_of(a, path), err))
        return false;
    FILE *file = own_stream(path) ? own_stream(path) : fopen(path, mode == APPEND ? "a" : "w");
    bool is_written = file && fputs(text, file) >= 0;
    is_written = file && (own_stream(path) ? fflush(file) : fclose(file)) == 0 && is_written;
    return is_written || fail_on_path(err, STATUS_SYSTEM, "write", path, errno);
}
