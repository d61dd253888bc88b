// Writes and reads the manifest's "modes" and "kernels", which list the scoring that a run planned to do.
// What is read belongs to the reader's arena.
#pragma once

#include "bundle/record.h"

void modes_put(Json *manifest, const Record *record);
void modes_read(JsonReader *r, Record *record);
