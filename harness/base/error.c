#include "base/error.h"

#include "base/encoding.h"
#include "base/withheld.h"

#include <stdio.h>
#include <string.h>

void error_set(Error *err, int status, const char *format, ...) {
    // Formatted aside, since the old message may be one of the arguments.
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

void inform(const char *format, ...) {
    Arena a = {0};
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s\n", printable(&a, without_withheld(&a, vformat(&a, format, args))));
    va_end(args);
    arena_free(&a);
}
