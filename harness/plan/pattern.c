#include "plan/pattern.h"

#include <regex.h>
#include <string.h>

enum { MAX_PATTERN = 200, MAX_GROUPS = 4, MAX_REPEATS = 12, MAX_LINE = 512 };

const char *pattern_problem(const char *pattern) {
    if (strlen(pattern) > MAX_PATTERN)
        return "is over the limit of 200 characters";
    int groups = 0, repeats = 0;
    for (const char *at = pattern; *at; at++) {
        groups += *at == '(';
        repeats += strchr("*+?", *at) != NULL;
        if (*at == '{')
            return "may not count repeats with { }; use + or *, and \\{ for a brace";
        if (strchr("*+?", *at) && at[1] && strchr("*+?", at[1]) && at[2] != ']')
            return "has two repeat marks in a row, which POSIX does not define";
        if (*at == '\\' && (is_alnum(at[1]) || !*++at))
            return "has an escape that POSIX lacks; write [0-9] for \\d and a space for \\s";
    }
    if (groups > MAX_GROUPS || repeats > MAX_REPEATS)
        return "is over the limit of 4 groups or 12 repeat marks";
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        return "is not a POSIX extended regular expression";
    bool has_group = compiled.re_nsub > 0;
    regfree(&compiled);
    return has_group ? NULL : "needs a group around the number, such as ([0-9.]+)";
}

bool pattern_is_portable(const char *pattern) {
    for (const char *at = pattern; *at; at++)
        if (*at == '\\' && at[1] && strchr("<>'`", *++at))
            return false;
    return !contains(pattern, "[[:<:]]") && !contains(pattern, "[[:>:]]");
}

Strings pattern_matches(Arena *a, const char *pattern, const char *text) {
    Strings found = {0}, lines = split(a, text, '\n');
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        return found;
    EACH (line, lines) {
        regmatch_t match[2];
        if (strlen(*line) <= MAX_LINE && regexec(&compiled, *line, COUNT(match), match, 0) == 0 &&
            match[1].rm_so >= 0)
            PUSH(a, found, copy_n(a, *line + match[1].rm_so, (size_t)(match[1].rm_eo - match[1].rm_so)));
    }
    regfree(&compiled);
    return found;
}
