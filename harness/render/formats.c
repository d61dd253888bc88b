#include "render/formats.h"

#include "base/json_write.h"

const char *render_csv(const Document *doc) {
    return doc->csv;
}

const char *render_json(const Document *doc) {
    return json_print(doc->arena, doc->json);
}

#define FORMAT_ROW(name) {#name, render_##name},

static const struct {
    const char *name;
    const char *(*render)(const Document *doc);
} formats[] = {FORMATS(FORMAT_ROW)};

const char *render(const Document *doc, const char *format) {
    size_t at = COUNT(formats) - 1;
    while (at && !equal(formats[at].name, format))
        at--;
    return formats[at].render(doc);
}
