#include "commands/output.h"

#include "base/system.h"
#include "base/terminal.h"
#include "commands/output_file.h"
#include "redact/redact.h"
#include "render/formats.h"

#include <stdio.h>
#include <unistd.h>

void print_document(const Options *options, const Document *doc) {
    Document shown = doc_without_withheld(doc);
    // HTML and Markdown are likely to be published, so they must not show the user's home folder.
    if (among(options->format, "html md"))
        shown = doc_with_texts_changed(&shown, without_home);
    shown.width = terminal_width(STDOUT_FILENO);
    shown.colour = shown.width && !environment("NO_COLOR");
    fputs(render(&shown, options->json ? "json" : or_else(options->format, "text")), stdout);
}

bool write_ci_reports(const Options *options, JunitSuites suites, const Document *doc, Error *err) {
    Arena *a = doc->arena;
    const Request *request = &options->request;
    // The files are checked again, since hours may have passed since the command started.
    if (!check_output_files(a, options, err))
        return false;
    if (request->junit && !write_output_file(a, request->junit, junit_report(a, suites), REPLACE, err))
        return false;
    // Appended, since the steps of a CI job share one summary file.
    Document shown = doc_without_withheld(doc);
    shown = doc_with_texts_changed(&shown, without_home);
    return !request->summary || write_output_file(a, request->summary, render(&shown, "md"), APPEND, err);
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
