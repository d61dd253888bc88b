#include "collect/request.h"

#include "base/file.h"

#include <stddef.h>

static const struct {
    const char *flag;
    size_t offset;
    bool local_path;
} fields[] = {
    {"--guest", offsetof(Request, guest), false},
    {"--host", offsetof(Request, host), false},
    {"--model", offsetof(Request, model), true},
    {"--llama", offsetof(Request, llama), true},
    {"--guest-llama", offsetof(Request, guest_llama), false},
    {"--python", offsetof(Request, python), false},
    {"--guest-python", offsetof(Request, guest_python), false},
    {"--shim", offsetof(Request, shim), true},
    {"--ssh-config", offsetof(Request, ssh_config), true},
    {"--lock", offsetof(Request, lock), true},
    {"--out", offsetof(Request, out), true},
    {"--history", offsetof(Request, history), true},
    {"--junit", offsetof(Request, junit), true},
    {"--summary", offsetof(Request, summary), true},
};

static const char **field(const Request *request, size_t index) {
    return (const char **)(void *)((char *)request + fields[index].offset);
}

void request_make_absolute(Arena *a, Request *request) {
    for (size_t i = 0; i < COUNT(fields); i++)
        if (fields[i].local_path)
            *field(request, i) = absolute(a, *field(request, i));
    if (request->plan && !among(request->plan, BUILTIN_PLANS))
        request->plan = absolute(a, request->plan);
    if (contains(request->python, "/") && equal(or_else(request->host, "local"), "local"))
        request->python = absolute(a, request->python);
}

Strings request_words(Arena *a, const Request *request) {
    const Overrides *overrides = &request->overrides;
    const struct {
        const char *flag;
        int value;
    } counts[] = {{"--rounds", overrides->rounds},
                  {"--samples", overrides->samples},
                  {"--timeout", overrides->timeout},
                  {"--keep", request->keep}};
    Strings words = {0};
    for (size_t i = 0; i < COUNT(fields); i++)
        if (*field(request, i))
            push_all(a, &words, STRINGS(fields[i].flag, *field(request, i)));
    if (overrides->arms)
        push_all(a, &words, STRINGS("--arms", overrides->arms));
    for (size_t i = 0; i < COUNT(counts); i++)
        if (counts[i].value)
            push_all(a, &words, STRINGS(counts[i].flag, format(a, "%d", counts[i].value)));
    if (request->strict)
        PUSH(a, words, "--strict");
    if (request->rehash)
        PUSH(a, words, "--rehash");
    return words;
}

void request_put(Json *object, const Request *request) {
    for (size_t i = 0; i < COUNT(fields); i++)
        put_text(object, fields[i].flag, *field(request, i));
    put_number(object, "--keep", request->keep);
    put_bool(object, "--strict", request->strict);
}

Request request_read(JsonReader *r, const Json *object) {
    Request request = {.keep = json_int(r, object, "--keep", 0, 1000000, 0),
                       .strict = json_bool(r, object, "--strict", false)};
    for (size_t i = 0; i < COUNT(fields); i++)
        *field(&request, i) = json_string(r, object, fields[i].flag, NULL);
    return request;
}
