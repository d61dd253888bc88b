#include "engines/server/settings.h"

const ServerSettings *server_settings(const Plan *plan) {
    return plan->settings;
}

int server_prompt_words(const Plan *plan) {
    return plan->workloads.at[0].prompt;
}

int server_reply_tokens(const Plan *plan) {
    return plan->workloads.at[1].generate;
}

bool server_is_shown_picture(const Plan *plan) {
    return pair_value(plan->files, "image") || pair_value(plan->files, "projector");
}
