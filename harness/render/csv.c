// A document's figures as CSV, which its view has made.
#include "render/formats.h" // declares render_csv

const char *render_csv(const Document *doc) {
    return doc->csv;
}
