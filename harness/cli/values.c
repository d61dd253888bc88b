#include "cli/values.h"

#include <string.h>

static bool set_counter(const Option *option, const char *value, int *field, Error *err) {
    double number = whole_number(value);
    if (value[strspn(value, "0123456789")] || !(number >= 1 && number <= option->most))
        return FAIL(err, STATUS_INPUT, "%s takes a whole number from 1 to %d, not \"%s\"", option->name,
                    option->most, value);
    *field = (int)number;
    return true;
}

static bool set_percent(Arena *a, const Option *option, const char *value, double *field, Error *err) {
    *field = whole_number(without_suffix(a, value, "%"));
    return (*field >= 0 && *field < 100) ||
           FAIL(err, STATUS_INPUT, "%s takes a percentage under 100, such as 5, not \"%s\"", option->name,
                value);
}

bool option_set(Arena *a, const Option *option, const char *value, Options *options, Error *err) {
    void *field = (char *)options + option->offset;
    switch (option->kind) {
    case SWITCH:
        *(bool *)field = true;
        return true;
    case PATHS:
    case VARIABLES:
        if (option->kind == VARIABLES && !is_assignment(value))
            return FAIL(err, STATUS_INPUT, "%s takes NAME=VALUE, such as OMP_NUM_THREADS=4", option->name);
        PUSH(a, *(Strings *)field, value);
        return true;
    case COUNTER:
        return set_counter(option, value, field, err);
    case PERCENT:
        return set_percent(a, option, value, field, err);
    case WORDS:
    case CHOICE:
    case TEXT:
    case PATH:
        break;
    }
    if (option->kind == CHOICE && !among(value, option->value))
        return FAIL(err, STATUS_INPUT, "%s takes one of: %s", option->name, option->value);
    Strings words = {0};
    if (option->kind == WORDS && !(split_words(a, value, &words) && words.count))
        return FAIL(err, STATUS_INPUT, "%s takes a command, with its quotes closed", option->name);
    *(const char **)field = value;
    return true;
}

const char *option_get(Arena *a, const Option *option, const Options *options) {
    const void *field = (const char *)options + option->offset;
    switch (option->kind) {
    case SWITCH:
        return *(const bool *)field ? "" : NULL;
    case PATHS:
    case VARIABLES:
        return ((const Strings *)field)->count ? ((const Strings *)field)->at[0] : NULL;
    case COUNTER:
        return *(const int *)field ? format(a, "%d", *(const int *)field) : NULL;
    case PERCENT:
        return *(const double *)field >= 0 ? format(a, "%g", *(const double *)field) : NULL;
    case WORDS:
    case CHOICE:
    case TEXT:
    case PATH:
        break;
    }
    return *(const char *const *)field;
}
