#include "flow/bundles.h"

#include "report/comparison.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void print_document(const Document *doc) {
    bool colour = isatty(STDOUT_FILENO) && !environment("NO_COLOR") && !equal(environment("TERM"), "dumb");
    fputs(render_text(doc, colour), stdout);
}

void print_json(Arena *a, const Json *value) {
    fputs(json_print(a, value), stdout);
}

// Appended, since the steps of a CI job share one summary file.
static bool append_summary(const char *path, const char *text, Error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && write_all(fd, text, strlen(text));
    if (fd >= 0)
        close(fd);
    return ok || FAIL(err, STATUS_SYSTEM, "cannot write the summary %s; check its folder", path);
}

bool write_ci_reports(Arena *a, const Request *request, const Judgement *j, const Comparison *c,
                      const Document *doc, Error *err) {
    if (request->junit && !(make_folders(parent_of(a, request->junit), err) &&
                            write_file(request->junit, bytes_of(junit_report(a, j, c)), err)))
        return false;
    return !request->summary || append_summary(request->summary, render_markdown(doc), err);
}
