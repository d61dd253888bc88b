#include "history/accepted.h"

#include "base/path.h"
#include "bundle/archive.h"
#include "history/series.h"
#include "report/wording.h"

#include <string.h>

static const char *const accepted_name = "accepted.txt";

// Returns the name of the night on a line of accepted.txt, or NULL if there is none. A "#" starts a comment
// if it begins the line or follows white space.
static const char *name_in_line(Arena *a, const char *line) {
    line = replace_all(a, line, "\t", " ");
    const char *comment = strstr(line, " #"),
               *entry = trimmed(a, line, comment ? (size_t)(comment - line) : strlen(line));
    return *entry && *entry != '#' ? unpacked_name(a, base_name(absolute(a, entry))) : NULL;
}

// Reads every line of accepted.txt, including empty ones, so that the file can be rewritten as it was.
static bool read_accepted(Arena *a, const char *folder, Strings *lines, Error *err) {
    const char *path = path_join(a, folder, accepted_name), *text = "";
    if (path_exists(path) && !read_text(a, path, MIB, &text, err))
        return false;
    for (; text && *text; text = text_after(text, "\n"))
        PUSH(a, *lines, copy_n(a, text, strcspn(text, "\n")));
    return true;
}

void warn_of_unknown_names(Arena *a, Strings accepted, Strings names) {
    EACH (wanted, accepted) {
        bool found = false;
        EACH (name, names)
            found |= equal(unpacked_name(a, *name), *wanted);
        if (!found)
            inform(
                "warning: %s names \"%s\", which is not a night of this history; correct or remove that line",
                accepted_name, *wanted);
    }
}

bool accepted_names(Arena *a, const char *folder, Strings *names, Error *err) {
    Strings lines = {0};
    if (!read_accepted(a, folder, &lines, err))
        return false;
    EACH (line, lines)
        if (name_in_line(a, *line))
            PUSH(a, *names, name_in_line(a, *line));
    return true;
}

bool history_accept(Arena *a, const char *folder, Summaries nights, const char *given, Error *err) {
    const char *name = base_name(absolute(a, given));
    const Summary *chosen = NULL;
    EACH (night, nights)
        chosen = equal(unpacked_name(a, night->name), unpacked_name(a, name)) ? night : chosen;
    if (!chosen)
        return FAIL(err, STATUS_INPUT, "%s has no bundle named %s; `metalproof history` lists its nights",
                    folder, name);
    if (!can_be_accepted(chosen))
        return FAIL(err, STATUS_EVIDENCE,
                    "%s can't be a baseline: %s. Give --accept a night that was measured and is not rejected",
                    name, or_else(or_else(chosen->damage, chosen->failure), describe(a, chosen->cause)));

    // Accepting an earlier night cancels the acceptance of any later night of its series.
    Strings lines = {0}, later = {0};
    if (!read_accepted(a, folder, &lines, err))
        return false;
    EACH (night, nights)
        if (night > chosen && same_series(night, chosen))
            PUSH(a, later, unpacked_name(a, night->name));
    Buffer text = {.arena = a};
    EACH (line, lines)
        buffer_addf(&text, "%s%s\n",
                    name_in_line(a, *line) && has_string(later, name_in_line(a, *line)) ? "# taken back: "
                                                                                        : "",
                    *line);
    if (!chosen->accepted)
        buffer_addf(&text, "%s\n", chosen->name);
    if (!replace_file(path_join(a, folder, accepted_name), buffer_bytes(&text), err))
        return false;
    inform("Accepted %s as the baseline", name);
    return true;
}
