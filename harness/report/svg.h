// The marks that charts are made of. Every x is a percentage and every y a pixel, so that a chart fits
// any width with its text unscaled. Text belongs to the buffer's arena.
#pragma once

#include "base/text.h"

void svg_label(Buffer *b, double x, int y, const char *class, const char *text);
void svg_line(Buffer *b, const char *class, double x1, int y1, double x2, int y2);
void svg_box(Buffer *b, const char *class, double from, double to, int y, int height);
void svg_dot(Buffer *b, double x, int y, int radius);
// Adds to the points of a path.
void svg_point(Buffer *points, double x, int y);
void svg_path(Buffer *b, const char *class, const Buffer *points, int height);
const char *svg_framed(const Buffer *body, int height, const char *description);
