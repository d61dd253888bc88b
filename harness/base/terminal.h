// What differs on a terminal: prose is wrapped, and progress is one bar on stderr's last line.
#pragma once

#include "base/text.h"

// 0 if the descriptor is no terminal.
size_t terminal_width(int fd);
// Breaks the text between words, in lines that belong to the arena. A size stays with its unit.
Strings wrapped(Arena *a, const char *text, size_t width);
// The same for one line of a message. A command that ends it gets a line of its own, unbroken, so that it can
// be pasted. A width of 0 changes nothing.
const char *wrapped_prose(Arena *a, const char *line, size_t width, const char *indent);
// Prints the text on stderr, above any bar.
void terminal_say(const char *text);

// Shows the bar, or else prints the step as a line. `seconds_left` may be NAN.
void progress_show(const char *step, double seconds_left);
// Counts the time down, if there is a bar.
void progress_tick(void);
// Removes the bar. The next one starts from nothing.
void progress_end(void);
