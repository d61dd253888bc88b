#include "report/svg.h"

#include "render/document.h"

#include <math.h>

// In tenths, and as integers: there are thousands of these, and printing a double is slow.
#define X "%d.%d%%"
#define AT(percent) tenths(percent) / 10, tenths(percent) % 10

static int tenths(double percent) {
    return (int)lround(10 * fmin(100, fmax(0, percent)));
}

void svg_label(Buffer *b, double x, int y, const char *class, const char *text) {
    addf(b, "<text x=\"" X "\" y=\"%d\" class=\"%s\" text-anchor=\"%s\">%s</text>", AT(x), y, class,
         x < 2    ? "start"
         : x > 98 ? "end"
                  : "middle",
         xml_escaped(b->arena, text));
}

void svg_line(Buffer *b, const char *class, double x1, int y1, double x2, int y2) {
    addf(b, "<line class=\"%s\" x1=\"" X "\" y1=\"%d\" x2=\"" X "\" y2=\"%d\"/>", class, AT(x1), y1, AT(x2),
         y2);
}

void svg_box(Buffer *b, const char *class, double from, double to, int y, int height) {
    addf(b, "<rect class=\"%s\" x=\"" X "\" y=\"%d\" width=\"" X "\" height=\"%d\"/>", class, AT(from), y,
         AT(fmax(0.2, fmin(to, 100) - fmax(from, 0))), height);
}

void svg_dot(Buffer *b, double x, int y, int radius) {
    addf(b, "<circle cx=\"" X "\" cy=\"%d\" r=\"%d\"/>", AT(x), y, radius);
}

void svg_point(Buffer *points, double x, int y) {
    addf(points, "%d,%d ", tenths(x), y);
}

// A polyline takes no percentages, so it gets a stretched frame of its own.
void svg_path(Buffer *b, const char *class, const Buffer *points, int height) {
    addf(b,
         "<svg height=\"%d\" viewBox=\"0 0 1000 %d\" preserveAspectRatio=\"none\"><polyline class=\"%s\" "
         "points=\"%s\"/></svg>",
         height, height, class, buffer_text(points));
}

const char *svg_framed(const Buffer *body, int height, const char *description) {
    Buffer b = {.arena = body->arena};
    addf(&b, "<svg width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"%s\">", height,
         xml_escaped(b.arena, description));
    add(&b, buffer_text(body));
    add(&b, "</svg>\n");
    return b.data;
}
