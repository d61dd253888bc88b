// Output that adapts to a terminal. There, prose is wrapped, and progress is a bar on stderr's last line.
#pragma once

#include "base/text.h"

// The width in columns, or 0 if the descriptor is not a terminal.
size_t terminal_width(int fd);
// Breaks the text between words into lines, which belong to the arena. A size such as "4 GiB" is never split.
Strings wrapped(Arena *a, const char *text, size_t width);
// Wraps one line of a message. If it ends in a shell command, the command gets an unbroken line of its own,
// so that it can be pasted. A width of 0 changes nothing.
const char *wrapped_prose(Arena *a, const char *line, size_t width, const char *indent);
// Prints the text on stderr, above any bar.
void terminal_say(const char *text);

// Shows the step in the progress bar, or prints it as a line if stderr is not a terminal. `seconds_left` may
// be NAN.
void progress_show(const char *step, double seconds_left);
// Redraws the bar, if there is one, with the time that is left.
void progress_tick(void);
// Removes the bar. The next bar starts at 0%.
void progress_end(void);
