#include "commands/output.h"

#include "base/terminal.h"
#include "commands/output_file.h"
#include "render/formats.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void print_document(const Options *options, const Document *doc) {
    Document shown = doc_without_withheld(doc);
    shown.width = terminal_width(STDOUT_FILENO);
    shown.colour = shown.width && !environment("NO_COLOR");
    fputs(render(&shown, options->json ? "json" : or_else(options->format, "text")), stdout);
}

// Appended, since the steps of a CI job share one summary file.
static bool append_summary(const char *path, const char *text, Error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && write_all(fd, text, strlen(text));
    if (fd >= 0)
        close(fd);
    return ok || FAIL(err, STATUS_SYSTEM, "cannot write the summary %s; check its folder", path);
}

bool write_ci_reports(const Options *options, JunitSuites suites, const Document *doc, Error *err) {
    Arena *a = doc->arena;
    const Request *request = &options->request;
    // Hours may have passed since the options were checked.
    if (!check_output_files(a, options, err))
        return false;
    if (request->junit && !make_folders(parent_of(a, request->junit), err))
        return false;
    if (request->junit && !write_file(request->junit, bytes_of(junit_report(a, suites)), err))
        return false;
    Document shown = doc_without_withheld(doc);
    return !request->summary || append_summary(request->summary, render(&shown, "md"), err);
}

int verdict_status(const Judgement *j, bool strict) {
    return j->verdict == REJECTED || (strict && j->verdict != CERTIFIED) ? STATUS_EVIDENCE : STATUS_OK;
}

int worse_status(int one, int other) {
    if (one >= STATUS_SIGNAL || other >= STATUS_SIGNAL)
        return one > other ? one : other;
    for (size_t i = 0; i < COUNT(statuses_worst_first); i++)
        if (one == statuses_worst_first[i] || other == statuses_worst_first[i])
            return statuses_worst_first[i];
    return STATUS_OK;
}
