#include "report/dry_run.h"

#include "base/json_write.h"
#include "base/phrase.h"
#include "plan/order.h"
#include "plan/plan.h"
#include "report/run.h"

static void add_schedule(Document *doc, Json *rounds, const Plan *plan) {
    Arena *a = doc->arena;
    doc_text(doc, HEADING, "%s: %d round%s", plan->title, plan->rounds, plural((size_t)plan->rounds));
    Strings lines = {0};
    for (int round = 0; round < plan->rounds; round++) {
        Strings order = {0};
        for (size_t position = 0; position < plan->arms.count; position++)
            PUSH(a, order, plan->arms.at[balanced_arm(plan->arms.count, round, position)].name);
        put_strings(rounds, NULL, order);
        PUSH(a, lines, format(a, "round %d: %s", round + 1, join(a, order, ", ")));
    }
    doc_lines(doc, CODE, lines);
}

bool add_dry_run(Document *doc, Json *json, Staging *staging, Error *err) {
    Arena *a = doc->arena;
    const Plan *plan = staging->setup->plan;
    if (!plan_has_trials(plan))
        doc_text(doc, PARAGRAPH,
                 "%s: nothing is timed. Which test models are run depends on the results of the first ones.",
                 plan->title);
    Json *rounds = put_array(json, "rounds");
    if (plan_has_trials(plan))
        add_schedule(doc, rounds, plan);
    Json *commands = put_array(json, "commands");
    bool all_local = true;
    EACH (arm, plan->arms)
        for (int group = 0; group < plan->groups; group++) {
            const Target *target = &machine_named(staging->machines, arm->machine)->target;
            Process process = {0};
            if (!trial_command(a, staging, arm, group, &process, err))
                return false;
            Json *object = put_object(commands, NULL);
            put_text(object, "arm", arm->name);
            put_strings(object, "env", process.env);
            put_strings(object, "argv", process.argv);
            doc_text(doc, HEADING, "%s, on %s", arm->name, target->spec);
            doc_lines(doc, CODE, STRINGS(command_line(a, process.env, process.argv)));
            all_local &= target->local;
        }
    if (!all_local)
        doc_text(
            doc, PARAGRAPH,
            "A dry run contacts no other machine. $CACHE and $SCRATCH are metalproof's folders there, and "
            "threads may be lowered to its cores.");
    return true;
}
