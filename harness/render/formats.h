// The forms in which a document is printed. Text belongs to the document's arena. Charts and tiles
// are only in HTML, and images only in Markdown.
#pragma once

#include "render/document.h"

// One row for each. NAME.c defines render_NAME, except for the two that a view has made itself.
#define FORMATS(ROW) ROW(text) ROW(md) ROW(csv) ROW(json) ROW(html)

#define DECLARE_FORMAT(name) const char *render_##name(const Document *doc);
FORMATS(DECLARE_FORMAT)
#define SPELL_FORMAT(name) " " #name
#define FORMAT_NAMES (&FORMATS(SPELL_FORMAT)[1])

// `format` is one of FORMAT_NAMES.
const char *render(const Document *doc, const char *format);
