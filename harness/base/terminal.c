#include "base/terminal.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/phrase.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

size_t terminal_width(int fd) {
    struct winsize size;
    if (!isatty(fd) || equal(getenv("TERM"), "dumb"))
        return 0;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

Strings wrapped(Arena *a, const char *text, size_t width) {
    Strings lines = {0}, words = split(a, text, ' ');
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.at[i];
        if (i + 1 < words.count &&
            among(copy_n(a, words.at[i + 1], word_size(words.at[i + 1], "")), "KiB MiB GiB"))
            word = format(a, "%s %s", word, words.at[++i]);
        if (lines.count && display_width(LAST(lines)) + 1 + display_width(word) <= width)
            LAST(lines) = format(a, "%s %s", LAST(lines), word);
        else
            PUSH(a, lines, word);
    }
    return lines;
}

const char *wrapped_prose(Arena *a, const char *line, size_t width, const char *indent) {
    if (width <= strlen(indent) || display_width(line) + strlen(indent) <= width)
        return line;
    Strings programs = STRINGS("metalproof", "brew", "lume", "tart", "defaults", "rm", "xattr", "codesign",
                               "ssh-keygen", "git", "ollama", "sips");
    size_t prose = strlen(line);
    EACH (program, programs) {
        const char *command = strstr(line, format(a, ": %s ", *program));
        prose = command && (size_t)(command - line) < prose ? (size_t)(command - line) + 1 : prose;
    }
    const char *lines =
        join(a, wrapped(a, copy_n(a, line, prose), width - strlen(indent)), format(a, "\n%s", indent));
    return line[prose] ? format(a, "%s\n%s %s", lines, indent, line + prose) : lines;
}

static struct {
    bool is_shown;
    char step[64];
    double began, due, share;
} bar;

static void erase_bar(void) {
    if (bar.is_shown)
        fputs("\r\033[K", stderr);
}

void terminal_say(const char *text) {
    Arena a = {0};
    Buffer out = {.arena = &a};
    for (const char *at = text; at; at = text_after(at, "\n")) {
        const char *line = copy_n(&a, at, strcspn(at, "\n"));
        // An indented line is a command or another program's output, so it is not wrapped.
        buffer_addf(&out, "%s\n",
                    *line == ' ' ? line : wrapped_prose(&a, line, terminal_width(STDERR_FILENO), ""));
    }
    erase_bar();
    fputs(buffer_text(&out), stderr);
    progress_tick();
    arena_free(&a);
}

void progress_tick(void) {
    static const char full[] = "########################";
    if (!bar.is_shown)
        return;
    Arena a = {0};
    double now = clock_awake(), left = bar.due - now;
    // An estimate may grow, but the bar never goes back.
    bar.share =
        isnan(left) ? bar.share : fmax(bar.share, (now - bar.began) / (now - bar.began + fmax(left, 1)));
    const char *line =
        format(&a, "[%-*.*s] %2.0f%%  %s%s", (int)strlen(full), (int)(bar.share * (double)strlen(full)), full,
               floor(100 * bar.share),
               isnan(left) ? "" : format(&a, "about %s left  ", human_duration(&a, fmax(left, 1))), bar.step);
    fprintf(stderr, "\r%.*s\033[K", (int)terminal_width(STDERR_FILENO) - 1, line);
    arena_free(&a);
}

void progress_show(const char *step, double seconds_left) {
    if (!terminal_width(STDERR_FILENO)) {
        Arena a = {0};
        terminal_say(isnan(seconds_left)
                         ? step
                         : format(&a, "%s  about %s left", step, human_duration(&a, seconds_left)));
        arena_free(&a);
        return;
    }
    bar.began = bar.is_shown ? bar.began : clock_awake();
    bar.is_shown = true;
    bar.due = clock_awake() + seconds_left;
    snprintf(bar.step, sizeof bar.step, "%s", step);
    progress_tick();
}

void progress_end(void) {
    erase_bar();
    memset(&bar, 0, sizeof bar);
}
