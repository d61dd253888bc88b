#include "base/stop.h"

#include "base/clock.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t stop_signal;

static void keep_signal(int number) {
    stop_signal = number;
}

void catch_signal(int number, void (*handler)(int)) {
    struct sigaction before;
    if (number != SIGHUP || (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN))
        sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

void catch_stop_signals(void) {
    catch_signal(SIGINT, keep_signal);
    catch_signal(SIGTERM, keep_signal);
    catch_signal(SIGHUP, keep_signal);
    // Writing to a closed pipe, or past the file size limit, must not kill a run before it has cleaned up.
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

static void *watch_parent(void *parent) {
    while (getppid() == *(const pid_t *)parent)
        usleep(100000);
    kill(getpid(), SIGTERM);
    return NULL;
}

void stop_when_orphaned(pid_t parent) {
    static pid_t watched;
    pthread_t thread;
    watched = parent;
    if (pthread_create(&thread, NULL, watch_parent, &watched) == 0)
        pthread_detach(thread);
}
