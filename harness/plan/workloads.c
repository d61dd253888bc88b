#include "plan/workloads.h"

#include "base/json_write.h"

#include <string.h>

const char *workload_name(Arena *a, int prompt, int generate, int depth) {
    const char *name = prompt && generate ? format(a, "pp%d+tg%d", prompt, generate)
                       : prompt           ? format(a, "pp%d", prompt)
                                          : format(a, "tg%d", generate);
    return depth ? format(a, "%s @ d%d", name, depth) : name;
}

Workload workload_read(JsonReader *r, const Json *entry, const char *keys) {
    json_keys(r, entry, "", keys);
    Workload workload = {.unit = "tokens/s",
                         .prompt = json_int(r, entry, "prompt", 0, 1 << 24, 0),
                         .generate = json_int(r, entry, "generate", 0, 1 << 24, 0),
                         .depth = json_int(r, entry, "depth", 0, 1 << 24, 0)};
    if (!workload.prompt && !workload.generate)
        json_fail(r, entry, "a workload needs tokens to \"prompt\" or \"generate\"");
    workload.name = json_string(r, entry, "name",
                                workload_name(r->arena, workload.prompt, workload.generate, workload.depth));
    return workload;
}

void workload_add(JsonReader *r, Plan *plan, const Json *entry, Workload workload) {
    if (!made_of(workload.name, " ._+@-") || !is_alnum(*workload.name) || strlen(workload.name) > 48)
        json_fail(r, entry, "a \"name\" must be at most 48 letters, digits, spaces and . _ + @ -");
    EACH (other, plan->workloads)
        if (equal(other->name, workload.name))
            json_fail(r, entry, "two entries are called \"%s\"; give one its own \"name\"", workload.name);
    PUSH(r->arena, plan->workloads, workload);
}

void workloads_require(JsonReader *r, const Plan *plan) {
    if (!plan->model)
        json_fail(r, plan->source, "\"model\" is missing; name one that `metalproof models list` shows");
    if (!plan->workloads.count)
        json_fail(r, member(plan->source, "workloads"),
                  "\"workloads\" is missing or empty; try [{\"prompt\": 512}, {\"generate\": 128}]");
}

void workloads_read_pair(JsonReader *r, Plan *plan) {
    const Json *list = json_array(r, plan->source, "workloads", MAX_WORKLOADS), *entry;
    cJSON_ArrayForEach (entry, list)
        workload_add(r, plan, entry, workload_read(r, entry, "prompt generate depth"));
    workloads_require(r, plan);
    plan->groups = 1;
    const Workload *pair = plan->workloads.at;
    if (plan->workloads.count != 2 || pair[0].generate || pair[1].prompt || pair[0].depth || pair[1].depth)
        json_fail(r, list,
                  "the %s engine times one prompt and then one generation, with no depth. Write --workloads "
                  "pp512,tg128, or in a plan [{\"prompt\": 512}, {\"generate\": 128}]",
                  member_text(plan->source, "engine"));
}

// If *at starts with `label` and a number, stores the number under `key` in `entry`, and moves *at past both.
static void take_count(const char **at, const char *label, Json *entry, const char *key) {
    size_t digits = starts_with(*at, label) ? strspn(*at + strlen(label), "0123456789") : 0;
    if (!digits)
        return;
    put_number(entry, key, leading_number(*at + strlen(label)));
    *at += strlen(label) + digits;
}

bool workloads_put(Arena *a, Json *document, const char *list, Error *err) {
    Json *workloads = put_array(document, "workloads");
    Strings names = split(a, replace_all(a, list, " ", ""), ',');
    EACH (name, names) {
        Json *entry = put_object(workloads, NULL);
        const char *at = *name;
        take_count(&at, "pp", entry, "prompt");
        take_count(&at, at == *name ? "tg" : "+tg", entry, "generate");
        take_count(&at, "@d", entry, "depth");
        if (*at)
            return FAIL(err, STATUS_INPUT,
                        "\"%s\" is not a workload; --workloads takes a list such as "
                        "pp512,tg128,pp512+tg128,tg128@d1024",
                        *name);
    }
    return true;
}
