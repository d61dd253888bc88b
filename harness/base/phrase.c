#include "base/phrase.h"

#include "base/withheld.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

static size_t edit_distance(Arena *a, const char *from, const char *to) {
    size_t size = strlen(to);
    size_t *row = NEW(a, size_t, size + 1);
    for (size_t j = 0; j <= size; j++)
        row[j] = j;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= size; j++) {
            size_t replaced = diagonal + ((*from | 0x20) != (to[j - 1] | 0x20));
            size_t gapped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < gapped ? replaced : gapped;
        }
    }
    return row[size];
}

const char *nearest(Arena *a, const char *word, const char *words) {
    const char *best = "";
    size_t shortest = (size_t)-1;
    Strings candidates = split(a, words, ' ');
    EACH (candidate, candidates) {
        size_t distance = edit_distance(a, word, *candidate);
        if (distance < shortest) {
            shortest = distance;
            best = *candidate;
        }
    }
    return best;
}

const char *log_tail(Arena *a, const char *text) {
    // Secrets are masked before long lines are truncated, since half of a secret would not be recognised.
    Strings lines = split(a, without_withheld(a, text), '\n');
    Buffer b = {.arena = a};
    for (size_t i = lines.count > 6 ? lines.count - 6 : 0; i < lines.count; i++)
        buffer_addf(&b, "\n  | %.300s", lines.at[i]);
    return buffer_text(&b);
}

const char *log_gist(Arena *a, const char *message) {
    const char *first = rest_of_line(a, message), *last = NULL;
    for (const char *rest = message; (rest = text_after(rest, "\n  | "));)
        last = rest_of_line(a, rest);
    return last ? format(a, "%s %s", first, last) : first;
}

const char *human_size(Arena *a, double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    if (isnan(bytes))
        return "unknown";
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT(units); unit++)
        bytes /= 1024;
    return format(a, "%.*f %s", bytes < 100 && bytes != floor(bytes), bytes, units[unit]);
}

const char *human_duration(Arena *a, double seconds) {
    if (seconds < 90)
        return format(a, "%.0f s", ceil(seconds));
    return seconds < 5400 ? format(a, "%.0f min", seconds / 60) : format(a, "%.1f h", seconds / 3600);
}

const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}
