#include "base/clock.h"

#include "base/text.h"

#include <time.h>

// CLOCK_MONOTONIC keeps running during sleep on macOS and stops on Linux, so each system needs its own
// clocks.
#ifdef __APPLE__
#define CLOCK_STOPS_IN_SLEEP CLOCK_UPTIME_RAW
#define CLOCK_RUNS_IN_SLEEP CLOCK_MONOTONIC_RAW
#else
#define CLOCK_STOPS_IN_SLEEP CLOCK_MONOTONIC
#define CLOCK_RUNS_IN_SLEEP CLOCK_BOOTTIME
#endif

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_awake(void) {
    return seconds_on(CLOCK_STOPS_IN_SLEEP);
}

double clock_asleep(void) {
    return seconds_on(CLOCK_RUNS_IN_SLEEP) - clock_awake();
}

double clock_wall(void) {
    return seconds_on(CLOCK_REALTIME);
}

const char *utc_time(Arena *a, double wall) {
    time_t whole = (time_t)wall;
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&whole, &parts));
    return text_copy(a, text);
}
