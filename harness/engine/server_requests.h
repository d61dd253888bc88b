// The requests that server.sh posts. They belong to the arena.
#pragma once

#include "base/file.h"

enum { REQUESTS_AT_ONCE = 4 };
#define MAX_PICTURE_BYTES (32 * MIB)

typedef struct {
    bool is_ollama;
    int words, tokens; // of a prompt, and of its reply
    int threads;
    Bytes picture; // or none
} ServerWork;

// Each is a file's name and its JSON, in which @SAMPLE@ stands for the sample's number, and "@TOKENS@"
// for the length of the reply.
Pairs server_requests(Arena *a, const ServerWork *work);
