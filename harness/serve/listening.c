#include "serve/listening.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/withheld.h"
#include "remote/ssh.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// The log is kept in two files of at most this size.
#define MOST_LOGGED (8 * MIB)

// Binds a loopback socket to `port`, and returns the port that it got, or 0. It first tries to connect,
// because macOS would let it bind to a port that another server is using.
static int try_port(int port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int client = socket(AF_INET, SOCK_STREAM, 0), server = socket(AF_INET, SOCK_STREAM, 0);
    bool is_taken =
        client < 0 || server < 0 || (port && connect(client, (struct sockaddr *)&address, size) == 0);
    bool is_bound = !is_taken && setsockopt(server, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                    bind(server, (struct sockaddr *)&address, size) == 0 &&
                    getsockname(server, (struct sockaddr *)&address, &size) == 0;
    close(client);
    close(server);
    return is_bound ? ntohs(address.sin_port) : 0;
}

bool listening_choose_port(int asked, int *port, Error *err) {
    *port = try_port(asked ? asked : USUAL_PORT);
    if (!*port && !asked)
        *port = try_port(0);
    return *port || FAIL(err, STATUS_SYSTEM,
                         "port %d is in use, or needs more privileges; choose another with --port", asked);
}

static void begin_log(Listening *l) {
    Arena a = {0};
    rename(l->log_path, format(&a, "%s.old", l->log_path));
    l->log = open(l->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    l->log_size = 0;
    arena_free(&a);
}

bool listening_start(Listening *l, const SupervisedSpec *spec, Error *err) {
    l->early_log.arena = l->arena;
    if (!make_private_folder(parent_of(l->arena, l->log_path), err) ||
        !supervised_start(l->arena, &l->guest->target, spec, &l->server, err))
        return false;
    begin_log(l);
    return true;
}

// Waits a little for the server or for `other`, which may be NULL, and saves the server's new log lines.
// Returns whether the server still runs. A failure to write the log is ignored.
static bool keeps_running(Listening *l, Child *other) {
    children_poll((Child *[]){&l->server.child, other}, other ? 2 : 1, 0.3);
    bool runs = supervised_running(&l->server);
    Arena a = {0};
    Bytes lines = bytes_without_withheld(&a, supervised_take_log(&a, &l->server));
    if (l->log_size + lines.size > MOST_LOGGED) {
        close(l->log);
        begin_log(l);
    }
    write_all(l->log, lines.data, lines.size);
    l->log_size += lines.size;
    if (!l->has_answered && l->early_log.size < MOST_LOGGED)
        buffer_add(&l->early_log, normalized(&a, lines));
    arena_free(&a);
    return runs;
}

// Posts the request with curl. The API key is passed on stdin, since a process list would show an argument.
static bool post(Listening *l, Pair request, const char *key, Child *curl, Error *err) {
    Arena *a = l->arena;
    Command command = {.argv =
                           STRINGS("curl", "-q", "--silent", "--show-error", "--noproxy", "*", "--max-time",
                                   "1800", "-H", "@-", "-w", "\n@status %{http_code}", "--data-binary",
                                   request.value, format(a, "http://127.0.0.1:%d%s", l->port, request.key)),
                       .input_pipe = true};
    if (!child_start(a, &command, curl, err))
        return false;
    const char *headers =
        format(a, "Content-Type: application/json\nAuthorization:%s%s\n", *key ? " Bearer " : "", key);
    write_all(curl->input, headers, strlen(headers));
    child_close_input(curl);
    while (!curl->done && keeps_running(l, curl))
        continue;
    child_kill(curl);
    return true;
}

bool listening_greet(Listening *l, Pair request, Error *err) {
    Arena *a = l->arena;
    const char *ready;
    while (!contains(ready = after_label(buffer_text(&l->server.child.out), "ready "), "\n"))
        if (!keeps_running(l, NULL))
            return FAIL(err, STATUS_SYSTEM, "the server ended before it was ready. Its last lines:%s",
                        log_tail(a, buffer_text(&l->early_log)));
    l->guest_port = (int)leading_number(ready);
    if (l->guest->target.local)
        l->port = l->guest_port;
    else if (!ssh_forward(&l->guest->target, l->port, l->guest_port, err))
        return false;
    Child curl;
    if (!post(l, request, rest_of_line(a, ready + strspn(ready, "0123456789")), &curl, err))
        return false;
    // The reply and the log arrive through different channels, so the log gets time to catch up.
    for (double end = clock_awake() + 0.3; clock_awake() < end && keeps_running(l, NULL);)
        continue;
    const char *reply = buffer_text(&curl.out), *at = reply;
    const Json *answer = json_next(a, &at);
    l->has_answered = equal(after_label(reply, "@status "), "200") &&
                      (member_text(answer, "content") || member_text(answer, "response"));
    return l->has_answered || FAIL(err, STATUS_SYSTEM,
                                   "the server listens, but did not answer a request: %.300s\nIf memory is "
                                   "short, ask for a smaller --context. Its last lines:%s",
                                   rest_of_line(a, curl.exit ? buffer_text(&curl.err) : reply),
                                   log_tail(a, buffer_text(&l->early_log)));
}

void listening_wait(Listening *l) {
    while (keeps_running(l, NULL))
        continue;
}

bool listening_end(Listening *l, Error *err) {
    close(l->log);
    return supervised_finish(l->arena, &l->server, err);
}
