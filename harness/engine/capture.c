#include "engine/capture.h"

#include "base/json.h"
#include "engine/engine.h"
#include "engine/output.h"

#include <string.h>

// CI systems start each line with a time, such as "2026-10-01T10:00:00.1234567Z ". Before that time,
// `gh run view --log` puts the job and the step, each with a tab, and perhaps a byte order mark.
static const char *past_timestamp(const char *line) {
    const char *starts[] = {line, text_after(text_after(line, "\t"), "\t")};
    for (size_t i = 0; i < COUNT(starts) && starts[i]; i++) {
        const char *time = starts[i] + (starts_with(starts[i], "\xEF\xBB\xBF") ? 3 : 0);
        size_t size = strspn(time, "0123456789-T:.");
        if (size >= strlen("2026-10-01T10:00:00") && time[size] == 'Z' &&
            (time[size + 1] == ' ' || !time[size + 1]))
            return time + size + 1 + (time[size + 1] == ' ');
    }
    return line;
}

// llama-bench prints no newline after a row, so the next log line is glued to the row's closing brace. This
// adds the line to `b`, split in two if that has happened.
static void add_unglued(Buffer *b, const char *line) {
    const char *brace = line + strspn(line, " \t");
    if (*brace == '}' && brace[1] && !strchr(",]} \t", brace[1])) {
        buffer_add(b, "}\n");
        line = brace + 1;
    }
    buffer_add(b, line);
    buffer_add(b, "\n");
}

// `gh run view --log` prints every step of every job. Only the steps with a benchmark's samples are kept.
static Strings benchmark_steps(Arena *a, Strings lines) {
    Strings steps = {0}, kept = {0};
    EACH (line, lines) {
        const char *rest = text_after(text_after(*line, "\t"), "\t");
        if (rest && past_timestamp(*line) > rest &&
            (contains(rest, "samples_ts") || contains(rest, "prompt_tps")))
            PUSH(a, steps, copy_n(a, *line, (size_t)(rest - *line)));
    }
    EACH (line, lines)
        EACH (step, steps)
            if (starts_with(*line, *step)) {
                PUSH(a, kept, *line);
                break;
            }
    return steps.count ? kept : lines;
}

bool split_capture(Arena *a, const char *text, const char **json, const char **log, size_t *lists) {
    Buffer lines = {.arena = a}, values = {.arena = a};
    Strings captured = benchmark_steps(a, split(a, text, '\n'));
    EACH (line, captured)
        add_unglued(&lines, past_timestamp(*line));
    split_mixed_output(a, buffer_text(&lines), json, log);

    *lists = 0;
    for (const char *at = *json; *(at += strspn(at, " \t\n"));) {
        const char *start = at;
        Arena tree = {0};
        bool whole = json_next(&tree, &at);
        arena_free(&tree);
        if (!whole)
            return false;
        // Bare numbers are dropped, because they come from the shell, as from `echo $?`.
        if (*start == '[' || *start == '{')
            buffer_addf(&values, "%.*s\n", (int)(at - start), start);
        *lists += *start == '[';
    }
    *json = buffer_text(&values);
    return true;
}

const Engine *engine_recognising(const char *json) {
    for (const Engine *const *engine = engines; *engine; engine++)
        if ((*engine)->recognises && (*engine)->recognises(json))
            return *engine;
    return NULL;
}
