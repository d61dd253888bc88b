#include "base/clock.h"

#include "base/text.h"

#include <math.h>
#include <signal.h>
#include <time.h>

// The two systems give CLOCK_MONOTONIC opposite meanings.
#ifdef __APPLE__
#define CLOCK_STOPS_IN_SLEEP CLOCK_UPTIME_RAW
#define CLOCK_RUNS_IN_SLEEP CLOCK_MONOTONIC_RAW
#else
#define CLOCK_STOPS_IN_SLEEP CLOCK_MONOTONIC
#define CLOCK_RUNS_IN_SLEEP CLOCK_BOOTTIME
#endif

static volatile sig_atomic_t stop_signal;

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

static void note_signal(int number) {
    stop_signal = number;
}

void catch_stop_signals(void) {
    struct sigaction action = {.sa_handler = note_signal}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    // Under nohup the hang-up stays ignored.
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    // A closed log or a size limit must not end a run without its clean-up.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

bool keep_going(Error *err) {
    return !stop_signal || FAIL(err, STATUS_SIGNAL + stop_signal, "stopped by signal %d", (int)stop_signal);
}

bool pause_for(double seconds, Error *err) {
    for (double end = clock_awake() + seconds; keep_going(err);) {
        double left = end - clock_awake();
        if (left <= 0)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, 0.25) * 1e9)}, NULL);
    }
    return false;
}
