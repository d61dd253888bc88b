// The manifest's "modes" and "kernels": what a run set out to score. Results belong to the reader's arena.
#pragma once

#include "bundle/record.h"

void modes_put(Json *manifest, const Record *record);
void modes_read(JsonReader *r, Record *record);
