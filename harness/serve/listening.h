// Manages a server in the guest from start to end: the local port that is forwarded to it, its log, and a
// first test request.
#pragma once

#include "prepare/machines.h"
#include "remote/supervised.h"

enum { USUAL_PORT = 8080 };

// Chooses the port on this machine. If `asked` is 0, it is USUAL_PORT, or any free port if that one is taken.
bool listening_choose_port(int asked, int *port, Error *err);

// Set the first four fields, which are borrowed, and zero the rest. The struct owns the server and the log
// file from listening_start to listening_end.
typedef struct {
    Arena *arena;
    const RunMachine *guest;
    const char *log_path;
    int port;
    int guest_port; // set once the server listens
    Supervised server;
    Buffer early_log; // all that the server logged until it answered its first request
    bool has_answered;
    int log;
    size_t log_size;
} Listening;

bool listening_start(Listening *l, const SupervisedSpec *spec, Error *err);
// Waits until the server is ready, forwards the port, and posts a test request through it. `request` is a URL
// path and a JSON body.
bool listening_greet(Listening *l, Pair request, Error *err);
// Returns once the server has ended or a stop signal has come.
void listening_wait(Listening *l);
// Ends the server. Fails for a lost connection or a stop signal.
bool listening_end(Listening *l, Error *err);
