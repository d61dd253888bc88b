#include "base/encoding.h"

#include <iconv.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

#ifdef __APPLE__
#include <xlocale.h> // before the 15.4 SDK, locale_t is only here
#define UTF8_LOCALE "en_US.UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

// Decoding stops at an invalid character, so whoever parses the text will find it truncated.
static Bytes from_utf16(Arena *a, Bytes bytes) {
    size_t room = 2 * bytes.size;
    char *in = (char *)bytes.data, *text = NEW(a, char, room + 1), *out = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &in, &bytes.size, &out, &room);
    iconv_close(converter);
    return (Bytes){text, (size_t)(out - text)};
}

const char *normalized(Arena *a, Bytes bytes) {
    if (starts_with(bytes.data, "\xFF\xFE") || starts_with(bytes.data, "\xFE\xFF"))
        bytes = from_utf16(a, bytes);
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

static locale_t utf8;

static void load_utf8(void) {
    utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, NULL);
}

// Switches this thread to UTF-8, and returns the locale to go back to. The rest of the program
// stays in the C locale, so that a plan's patterns match the same bytes everywhere.
static locale_t use_utf8(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    return uselocale(utf8);
}

// The length of the character at `text`, or 0 if it is malformed.
static size_t decode(const char *text, wchar_t *point) {
    *point = (unsigned char)*text;
    if (*point < 0x80)
        return 1;
    mbstate_t state;
    memset(&state, 0, sizeof state);
    size_t size = mbrtowc(point, text, strnlen(text, 4), &state);
    return size <= 4 ? size : 0;
}

static bool is_harmless(wchar_t point) {
    bool control = (point < ' ' && point != '\n' && point != '\t') || (point >= 0x7F && point < 0xA0);
    bool reorders = (point >= 0x202A && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
    bool refused_by_xml = point > 0x10FFFF || point == 0xFFFE || point == 0xFFFF;
    return !control && !reorders && !refused_by_xml;
}

const char *printable(Arena *a, const char *text) {
    locale_t before = use_utf8();
    char *clean = NULL;
    for (size_t i = 0; text[i];) {
        wchar_t point;
        size_t size = decode(text + i, &point);
        if (size && is_harmless(point)) {
            i += size;
            continue;
        }
        if (!clean)
            clean = copy_n(a, text, strlen(text));
        clean[i++] = '?';
    }
    uselocale(before);
    return or_else(clean, text);
}

size_t display_width(const char *text) {
    locale_t before = use_utf8();
    size_t width = 0;
    while (*text) {
        wchar_t point;
        size_t size = decode(text, &point);
        int columns = wcwidth(point);
        width += columns < 0 ? 1 : (size_t)columns;
        text += size ? size : 1;
    }
    uselocale(before);
    return width;
}
