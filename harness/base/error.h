// A function that can fail returns false and fills the caller's Error with the cause and the fix.
#pragma once

#include "base/arena.h"

// These are the program's exit codes. Users' scripts rely on them, so they must not change.
typedef enum {
    STATUS_OK = 0,
    STATUS_EVIDENCE = 1,
    STATUS_INPUT = 2,
    STATUS_SYSTEM = 3,
    STATUS_REGRESSED = 4,
    STATUS_INCONCLUSIVE = 5,
    STATUS_SIGNAL = 128, // plus the signal's number
} Status;

typedef struct {
    int status;
    char message[3072];
} Error;

PRINTF(3, 4) void error_set(Error *err, int status, const char *format, ...);
// Adds to the message, for a caller that knows more about the fix.
PRINTF(2, 3) void error_append(Error *err, const char *format, ...);

static inline bool error_false(void) {
    return false;
}

#define FAIL(err, status, ...) (error_set(err, status, __VA_ARGS__), error_false())

// The statuses in order of precedence. Failed evidence comes first, then work that could not be done, and
// then the result of a comparison.
extern const int statuses_worst_first[6];

// Fails with "cannot VERB PATH", the cause that the errno `number` stands for, and its usual fix.
bool fail_on_path(Error *err, int status, const char *verb, const char *path, int number);

// Prints a warning or a remark as one line on stderr. Withheld values, such as passwords, are masked.
PRINTF(1, 2) void inform(const char *format, ...);
