// A server that runs in the guest, from its start to its end: its port here, its log, and its first request.
#pragma once

#include "prepare/machines.h"
#include "remote/supervised.h"

enum { USUAL_PORT = 8080 };

// Chooses the port on this machine. If `asked` is 0, it is USUAL_PORT, or any free port if that one is taken.
bool listening_choose_port(int asked, int *port, Error *err);

// Set the first four fields, which are borrowed, and zero the rest. It owns the server and the log's file
// from listening_start to listening_end.
typedef struct {
    Arena *arena;
    const RunMachine *guest;
    const char *log_path;
    int port;
    int guest_port; // once the server listens
    Supervised server;
    Buffer early_log; // all that it logged until its first request was answered
    bool has_answered;
    int log;
    size_t log_size;
} Listening;

bool listening_start(Listening *l, const SupervisedSpec *spec, Error *err);
// Waits for the server, forwards the port, and makes the request through it. `request` is a path and its
// JSON.
bool listening_greet(Listening *l, Pair request, Error *err);
// Returns once the server has ended or a stop signal has come.
void listening_wait(Listening *l);
// Ends the server. Fails for a lost connection or a stop signal.
bool listening_end(Listening *l, Error *err);
