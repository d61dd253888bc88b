// Text on the way in (as editors save it) and on the way out (safe for a terminal or a page).
#include "base/text.h"

#include <string.h>

static void add_code_point(Buffer *b, unsigned point) {
    static const unsigned char lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    unsigned char bytes[4];
    size_t tail = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    for (size_t i = tail; i > 0; i--, point >>= 6)
        bytes[i] = (unsigned char)(0x80 | (point & 0x3F));
    bytes[0] = (unsigned char)(lead[tail] | point);
    add_bytes(b, bytes, tail + 1);
}

static Bytes from_utf16(Arena *a, const unsigned char *bytes, size_t size, bool big_endian) {
    Buffer b = {.arena = a};
    unsigned high = 0;
    for (size_t i = 0; i + 1 < size; i += 2) {
        unsigned unit = (unsigned)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if ((unit & 0xFC00) == 0xD800)
            high = unit & 0x3FF;
        else
            add_code_point(&b, (unit & 0xFC00) == 0xDC00 ? 0x10000 + (high << 10 | (unit & 0x3FF)) : unit);
    }
    return buffer_bytes(&b);
}

const char *normalized(Arena *a, Bytes bytes) {
    const unsigned char *raw = (const unsigned char *)bytes.data;
    if (bytes.size >= 2 && raw[0] + raw[1] == 0xFE + 0xFF)
        bytes = from_utf16(a, raw, bytes.size, raw[0] == 0xFE);
    while (starts_with(bytes.data, "\xEF\xBB\xBF"))
        bytes = (Bytes){bytes.data + 3, bytes.size - 3};
    if (strlen(bytes.data) == bytes.size && !strchr(bytes.data, '\r'))
        return bytes.data;

    char *text = NEW(a, char, bytes.size + 1), *out = text;
    for (size_t i = 0; i < bytes.size; i++) {
        char c = bytes.data[i];
        if (c != '\r' || bytes.data[i + 1] != '\n')
            *out++ = (char)(c == '\r' ? '\n' : c ? c : '?');
    }
    return text;
}

// The length of the character at `s` if it is well formed and no control, else 0.
static size_t printable_size(const unsigned char *s) {
    static const unsigned smallest[] = {0, 0, 0xA0, 0x800, 0x10000};
    if (*s < 0x80)
        return (*s >= ' ' && *s != 0x7F) || *s == '\n' || *s == '\t';
    if (*s < 0xC2 || *s > 0xF4)
        return 0;
    size_t size = 2 + (size_t)(*s >= 0xE0) + (*s >= 0xF0);
    unsigned point = *s & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((s[i] & 0xC0) != 0x80)
            return 0;
        point = point << 6 | (s[i] & 0x3F);
    }
    bool surrogate = point >= 0xD800 && point <= 0xDFFF;
    bool reorders = (point >= 0x202A && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
    bool invalid = point < smallest[size] || point > 0x10FFFF || point == 0xFFFE || point == 0xFFFF;
    return surrogate || reorders || invalid ? 0 : size;
}

const char *printable(Arena *a, const char *text) {
    char *clean = NULL;
    for (size_t i = 0; text[i];) {
        size_t size = printable_size((const unsigned char *)text + i);
        if (!size) {
            clean = clean ? clean : copy_n(a, text, strlen(text));
            clean[i++] = '?';
        }
        i += size;
    }
    return or_else(clean, text);
}
