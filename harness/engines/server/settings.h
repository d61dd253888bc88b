// What a server's plan asks for, once it is read. It belongs to the plan's arena.
#pragma once

#include "plan/plan.h"

enum { REQUESTS_AT_ONCE = 4, DEEP_REPLY_TOKENS = 32 };

typedef struct {
    Pairs flags; // the user's arguments for the server
    bool drafts, has_image;
} ServerSettings;

const ServerSettings *server_settings(const Plan *plan);
// The length of each timed prompt in words, and of its reply in tokens.
int server_prompt_words(const Plan *plan);
int server_reply_tokens(const Plan *plan);
// Whether the trials also send a picture.
bool server_is_shown_picture(const Plan *plan);
