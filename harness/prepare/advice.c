#include "prepare/advice.h"

#include <stdarg.h>

void advise(Preflight *p, Severity severity, const char *label, const char *fix, const char *format, ...) {
    va_list args;
    va_start(args, format);
    Advice advice = {.severity = severity,
                     .status = STATUS_SYSTEM,
                     .label = label,
                     .detail = vformat(p->arena, format, args),
                     .fix = fix};
    va_end(args);
    PUSH(p->arena, p->advice, advice);
}

void advise_of_error(Preflight *p, const char *label, const Error *err) {
    advise(p, BLOCKER, label, NULL, "%s", err->message);
    LAST(p->advice).status = err->status;
}

bool fail_on_blocker(Preflight *p, Error *err) {
    Arena *a = p->arena;
    while (p->shown < p->advice.count) {
        const Advice *advice = &p->advice.at[p->shown++];
        const char *fix =
            advice->fix ? format(a, "\n  fix: %s", replace_all(a, advice->fix, "\n", "\n       ")) : "";
        if (advice->severity == BLOCKER)
            return FAIL(err, advice->status, "%s: %s%s", advice->label, advice->detail, fix);
        if (advice->severity >= WARNING)
            inform("warning: %s: %s%s", advice->label, advice->detail, fix);
    }
    return true;
}
