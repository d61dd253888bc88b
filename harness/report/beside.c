#include "report/beside.h"

#include "base/phrase.h"
#include "compare/published.h"
#include "judge/memory_use.h"
#include "report/chart.h"
#include "report/estimate.h"

#include <math.h>
#include <string.h>

// A workload that both the run and the published table have.
typedef struct {
    const WorkloadFigures *workload;
    const ArmFigure *ours;
    double speedup, of_host, added_ms; // these three are the published figures
} Match;

typedef struct {
    const Published *table;
    const char *author; // such as "Cua"
    LIST(Match) all;
} Matches;

static bool has_results(const Judgement *j) {
    return j->verdict != REJECTED && !j->plan->rehearsal;
}

static Matches matches_of(const Judgement *j) {
    Matches m = {.table = has_results(j) ? published_for(j->arena, j) : NULL};
    if (!m.table)
        return m;
    m.author = copy_n(j->arena, m.table->source, strcspn(m.table->source, ","));
    EACH (workload, j->workloads)
        EACH (row, m.table->rows) {
            const double *theirs = row->medians;
            if (equal(row->workload, workload->name) && figure_of(workload, UNLOCKED) &&
                !workload->lower_is_better)
                PUSH(j->arena, m.all,
                     (Match){workload, figure_of(workload, UNLOCKED), theirs[UNLOCKED] / theirs[STOCK],
                             theirs[UNLOCKED] / theirs[HOST], 1000 / theirs[UNLOCKED] - 1000 / theirs[HOST]});
        }
    return m;
}

static const char *without_maker(const char *chip) {
    return starts_with(chip, "Apple ") ? text_after(chip, " ") : chip;
}

static const char *short_ratio(Arena *a, double ratio) {
    return isnan(ratio) ? NULL : format(a, ratio < 2 ? "%.2fx" : "%.1fx", ratio);
}

static const char *short_share(Arena *a, double share) {
    return isnan(share) ? NULL : format(a, "%.0f%%", 100 * share);
}

static void add_pair_of_bars(Arena *a, Bars *bars, const Match *match, const char *whose, Estimate ours,
                             double theirs, const char *(*show)(Arena *, double)) {
    const char *name = match->workload->name;
    if (!isnan(ours.value))
        PUSH(a, *bars, (Bar){format(a, "%s, this run: %s", name, show(a, ours.value)), UNLOCKED, ours});
    if (!isnan(ours.value + theirs))
        PUSH(a, *bars,
             (Bar){format(a, "%s, %s: %s", name, whose, show(a, theirs)), EXTRA, {theirs, NAN, NAN}});
}

bool can_be_beside_published(const Judgement *j) {
    return matches_of(j).all.count > 0;
}

void add_beside_published(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    Matches m = matches_of(j);
    if (!m.all.count)
        return;
    const char *own = format(a, "%s's", m.author),
               *whose = format(a, "%s %s", own, without_maker(m.table->chip));
    doc_text(doc, HEADING, "Beside %s", whose);
    Table *table = doc_table(doc, "lrrrr",
                             STRINGS("Workload", "Speed-up", own, "Of host", format(a, "%s of host", own)));
    Bars speedups = {0}, shares = {0};
    EACH (match, m.all) {
        table_row(doc, table,
                  STRINGS(match->workload->name, short_ratio(a, match->ours->over_stock.value),
                          short_ratio(a, match->speedup), short_share(a, match->ours->over_host.value),
                          short_share(a, match->of_host)));
        add_pair_of_bars(a, &speedups, match, whose, match->ours->over_stock, match->speedup, short_ratio);
        add_pair_of_bars(a, &shares, match, whose, match->ours->over_host, match->of_host, short_share);
    }
    add_bars_chart(doc, speedups, "The speed-up: the unlocked VM over the stock VM.");
    add_bars_chart(doc, shares, "The unlocked VM's speed, as a share of its host's.");
    doc_text(doc, PARAGRAPH, "The published figures are from %s.%s", m.table->source,
             equal(j->chip, m.table->chip)
                 ? ""
                 : " They are of another chip, so they are a guide and not a test.");
}

void add_published_briefly(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    Matches m = matches_of(j);
    Strings parts = {0};
    EACH (match, m.all)
        if (!isnan(match->speedup + match->of_host))
            PUSH(a, parts,
                 format(a, "%s %s at %s of its host", match->workload->name, short_ratio(a, match->speedup),
                        short_share(a, match->of_host)));
    if (parts.count)
        doc_text(doc, PARAGRAPH, "%s's %s: %s.", m.author, without_maker(m.table->chip),
                 join(a, parts, ", "));
}

static const char *added_time_words(const Judgement *j) {
    Arena *a = j->arena;
    Matches m = matches_of(j);
    EACH (workload, j->workloads) {
        const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
        const char *theirs = "";
        if (!unlocked || isnan(unlocked->added_ms.value))
            continue;
        EACH (match, m.all)
            if (match->workload == workload && !isnan(match->added_ms))
                theirs = format(a, "; %s's adds %.2f ms", m.author, match->added_ms);
        Estimate added = unlocked->added_ms;
        if (added.value <= 0)
            return format(a, "The VM adds no time to a generated token, compared with the host%s.", theirs);
        return format(
            a, "The VM adds %.2f ms to each generated token, compared with the host%s%s.", added.value,
            isnan(added.low) ? "" : format(a, " (95%% interval: %.2f to %.2f)", added.low, added.high),
            theirs);
    }
    return NULL;
}

static void add_memory_words(Arena *a, MemoryUse use, Strings *sentences) {
    if (!isnan(use.most_used))
        PUSH(a, *sentences,
             format(a, "The VM used at most %s of its %s%s.", human_size(a, use.most_used),
                    human_size(a, use.guest),
                    use.swapped_out > 0    ? format(a, ", and swapped out %s", human_size(a, use.swapped_out))
                    : use.swapped_out == 0 ? ", and did not swap"
                                           : ""));
    if (use.context)
        PUSH(a, *sentences,
             format(a,
                    "With a context of %d tokens the model needs %s, so the smallest VM that holds it and "
                    "macOS has %s.",
                    use.context, human_size(a, use.needed), human_size(a, use.smallest_vm)));
    else if (!isnan(use.needed))
        PUSH(a, *sentences,
             format(a,
                    "The model's weights take %s, so for a short context the smallest VM that holds it and "
                    "macOS has %s.",
                    human_size(a, use.needed), human_size(a, use.smallest_vm)));
}

void add_costs(Document *doc, const Judgement *j) {
    Strings sentences = {0};
    if (!has_results(j))
        return;
    if (added_time_words(j))
        PUSH(doc->arena, sentences, added_time_words(j));
    add_memory_words(doc->arena, memory_use(j), &sentences);
    if (sentences.count)
        doc_text(doc, PARAGRAPH, "%s", join(doc->arena, sentences, " "));
}
