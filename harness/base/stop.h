// The signals that ask us to stop.
#pragma once

#include "base/error.h"

// Under nohup, a hang-up stays ignored, for us and for our children.
void catch_signal(int number, void (*handler)(int));
// From here on SIGINT, SIGTERM and SIGHUP are noted instead of fatal.
void catch_stop_signals(void);
// Fails with 128 + N once signal N has been noted.
bool keep_going(Error *err);
bool pause_for(double seconds, Error *err);
