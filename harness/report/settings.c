#include "report/settings.h"

#include "base/json_write.h"
#include "base/shell.h"
#include "judge/ranking.h"
#include "plan/setting.h"
#include "report/estimate.h"
#include "report/repeat.h"

static const char *const outcome_words[] = {
    [SETTING_FASTER] = "faster", [SETTING_MIXED] = "mixed",     [SETTING_UNCLEAR] = "unclear",
    [SETTING_SLOWER] = "slower", [SETTING_OFF_GPU] = "off-gpu", [SETTING_FAILED] = "failed"};

static const char *conclusion(const Judgement *j, Ranking ranking) {
    Arena *a = j->arena;
    const RankedSetting *winner = winner_of(j, ranking);
    if (winner)
        return format(a,
                      "The fastest setting is %s. The checks cover only the plain settings, so certify this "
                      "one before you rely on it.",
                      setting_text(a, j->plan, winner->arm));
    if (j->plan->rounds < MIN_PROCESSES)
        return format(a, "No setting can be called faster, since that takes at least %d rounds.",
                      MIN_PROCESSES);
    return format(a, "No setting is clearly faster than the plain unlocked VM%s.",
                  ranking.at->outcome == SETTING_MIXED ? " without a loss on another workload" : "");
}

void add_ranking(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    Ranking ranking = rank_settings(j);
    if (!ranking.count || j->verdict == REJECTED)
        return;
    doc_text(doc, HEADING, "Settings, against the plain unlocked VM");
    Table *table = doc_table(doc, "lllrr", STRINGS("Setting", "Result", "Workload", "Speed", "95% interval"));
    EACH (setting, ranking)
        for (size_t i = 0; i < j->workloads.count; i++) {
            Estimate gain = setting->gains[i];
            table_row(doc, table,
                      STRINGS(i ? "" : setting_text(a, j->plan, setting->arm),
                              i ? "" : outcome_words[setting->outcome], j->workloads.at[i].name,
                              change_text(a, gain.value),
                              range_text(a, change_text(a, gain.low), change_text(a, gain.high))));
        }
    doc_text(
        doc, PARAGRAPH,
        "%s The more settings are tried, the wider the intervals, so that chance does not pick a winner.",
        conclusion(j, ranking));
}

void put_ranking(Json *root, const Judgement *j) {
    Ranking ranking = rank_settings(j);
    const RankedSetting *winner = winner_of(j, ranking);
    put_text(root, "fastest_setting", winner ? setting_text(j->arena, j->plan, winner->arm) : NULL);
    Json *list = put_array(root, "settings");
    EACH (setting, ranking) {
        Json *object = put_object(list, NULL);
        put_text(object, "arm", setting->arm->name);
        put_text(object, "setting", setting_text(j->arena, j->plan, setting->arm));
        put_text(object, "outcome", outcome_words[setting->outcome]);
        Json *gains = put_object(object, "of_unlocked");
        for (size_t i = 0; i < j->workloads.count; i++)
            put_estimate(gains, j->workloads.at[i].name, "ratio", setting->gains[i]);
    }
}

const char *command_for_winner(const Judgement *j, const char *bundle) {
    Arena *a = j->arena;
    const RankedSetting *winner = winner_of(j, rank_settings(j));
    if (!winner)
        return NULL;
    Strings words = {0}, variables = setting_variables(a, j->plan, winner->arm);
    push_all(a, &words,
             STRINGS("metalproof", "run", bundle, "--arms",
                     record_host(j->record) ? "stock,unlocked,host" : "stock,unlocked"));
    EACH (variable, variables)
        push_all(a, &words, STRINGS("--env", *variable));
    push_after_dashes(a, &words, words_of_flags(a, winner->arm->flags));
    return line_to_paste(a, words);
}
