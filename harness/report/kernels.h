// What is said about a grid of kernels. Results belong to the judgement's arena.
#pragma once

#include "judge/judgement.h"
#include "render/document.h"

// Types and attention against shapes, and why any kernel differs or was not run.
void kernels_add_grid(Document *doc, const Judgement *j);
void kernels_put(Json *root, const Judgement *j);
// Why some differ or were not run. Kernels with one reason share a line.
void kernels_add_reasons(Document *doc, const Judgement *j);
