// Reports the results of the kernel tests as tables, sentences and JSON. Returned values belong to the
// judgement's arena.
#pragma once

#include "judge/judgement.h"
#include "render/document.h"

// Adds tables of each kernel's status, with a row for each weight type or kind of attention and a column for
// each shape.
void kernels_add_grid(Document *doc, const Judgement *j);
void kernels_put(Json *root, const Judgement *j);
// Adds a list of why kernels differ or were not run. Kernels with the same reason share a line.
void kernels_add_reasons(Document *doc, const Judgement *j);
