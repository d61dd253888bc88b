#include "engine/output.h"

#include <string.h>

void output_problem(Arena *a, Output *output, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (!output->problem)
        output->problem = vformat(a, format, args);
    va_end(args);
}

bool is_blank(const char *text) {
    return !text || !text[strspn(text, " \t\n\r")];
}

// Whether the line is part of the JSON. A log line can also start with '[', '{' or a digit, so the first
// character is not enough to tell.
static bool is_json_line(const char *line) {
    line += strspn(line, " \t[],");
    if (*line == '{')
        line += 1 + strspn(line + 1, " \t");
    if (*line == '"')
        return contains(line, "\":") || contains(line, "\" :");
    return line[strspn(line, " \t[]},0123456789.eE+-")] == '\0' && *line != '.' && !starts_with(line, "--");
}

void split_mixed_output(Arena *a, const char *text, const char **json, const char **log) {
    Buffer data = {.arena = a}, other = {.arena = a};
    Strings lines = split(a, text, '\n');
    EACH (line, lines) {
        Buffer *into = is_json_line(*line) ? &data : &other;
        buffer_add(into, *line);
        buffer_add(into, "\n");
    }
    *json = buffer_text(&data);
    *log = other.data;
}
