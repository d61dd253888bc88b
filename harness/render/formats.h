// The forms in which a document is printed. Text belongs to the document's arena. Charts and tiles
// are only in HTML, and images only in Markdown.
#pragma once

#include "render/document.h"

// One row for each format. render/NAME.c defines render_NAME. The exceptions are csv and json, which the
// document already holds, so formats.c only prints them.
#define FORMATS(ROW) ROW(text) ROW(md) ROW(csv) ROW(json) ROW(html)

#define DECLARE_FORMAT(name) const char *render_##name(const Document *doc);
FORMATS(DECLARE_FORMAT)
#define SPELL_FORMAT(name) " " #name
#define FORMAT_NAMES (&FORMATS(SPELL_FORMAT)[1])

// `format` is one of FORMAT_NAMES.
const char *render(const Document *doc, const char *format);
