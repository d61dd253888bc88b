#include "base/error.h"

#include "base/encoding.h"
#include "base/terminal.h"
#include "base/withheld.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void error_set(Error *err, int status, const char *format, ...) {
    // The text is formatted in a separate buffer, since the old message may be one of the arguments.
    char message[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    memcpy(err->message, message, strlen(message) + 1);
    err->status = status;
}

void error_append(Error *err, const char *format, ...) {
    size_t used = strlen(err->message);
    va_list args;
    va_start(args, format);
    vsnprintf(err->message + used, sizeof err->message - used, format, args);
    va_end(args);
}

const int statuses_worst_first[6] = {STATUS_EVIDENCE,  STATUS_INPUT,        STATUS_SYSTEM,
                                     STATUS_REGRESSED, STATUS_INCONCLUSIVE, STATUS_OK};

bool fail_on_path(Error *err, int status, const char *verb, const char *path, int number) {
    const char *fix = number == ENOSPC || number == EDQUOT                     ? "free some disk space"
                      : number == EACCES || number == EPERM || number == EROFS ? "check its permissions"
                      : number == EIO                                          ? "check that disk"
                                                                               : "check the path";
    return FAIL(err, status, "cannot %s %s: %s; %s", verb, path, strerror(number), fix);
}

void inform(const char *format, ...) {
    Arena a = {0};
    va_list args;
    va_start(args, format);
    terminal_say(printable(&a, without_withheld(&a, vformat(&a, format, args))));
    va_end(args);
    arena_free(&a);
}
