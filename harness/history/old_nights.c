#include "history/old_nights.h"

void series_admit(Arena *a, Summaries nights, Summary *night) {
    if (night->asked.series || night->damage || night->failure)
        return;
    const char *key = format(a, "%s-%s", night->plan, night->asked.work);
    EACH (other, nights) {
        bool is_edit = night->asked.request && equal(night->asked.request, other->asked.request) &&
                       equal(night->model_sha256, other->model_sha256);
        if (other->asked.series && equal(night->plan, other->plan) &&
            (is_edit || equal(night->asked.work, other->asked.work)))
            key = other->asked.series;
    }
    night->asked.series = key;
}
