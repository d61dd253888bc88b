// What others have published, for reference beside the index.
#pragma once

#include "render/document.h"

// Adds their tables to the document and to `root`, and their chips to *chips. All belongs to the document's
// arena.
void add_references(Document *doc, Json *root, Strings *chips);
