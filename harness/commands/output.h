// The printing and the exit codes that all commands share.
#pragma once

#include "commands/options.h"
#include "render/document.h"
#include "report/junit.h"

// Prints the document on stdout, without withheld values, in the format that the options ask for.
void print_document(const Options *options, const Document *doc);
// Writes the request's --junit and --summary files, if any.
bool write_ci_reports(const Options *options, JunitSuites suites, const Document *doc, Error *err);
// The exit code for a verdict alone, with no comparison against other runs.
int verdict_status(const Judgement *j, bool strict);
// The more serious of two exit codes.
int worse_status(int one, int other);
