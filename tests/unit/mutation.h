// Changes the fields of a manifest, and puts the result through all that `verify`, `history` and `index` do
// with one. The seeded test and the fuzzer share it. Everything belongs to the arena.
#pragma once

#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "compare/published.h"
#include "history/baseline.h"
#include "judge/judge.h"
#include "report/files.h"
#include "submit/index.h"

#include <string.h>

typedef struct {
    Json *parent, *value;
} Field;
typedef LIST(Field) Fields;

typedef struct {
    const char *name;
    Contents contents;
    Json *manifest;
} Specimen;

typedef struct {
    LIST(Specimen) specimens;
    Fields donors; // each key of any specimen, once with each of its first few values
} Specimens;

// Of a long list, such as the trials, the first two and the last stand for all.
static inline void list_fields(Arena *a, Json *parent, Fields *fields) {
    Json *value;
    int position = 0;
    cJSON_ArrayForEach (value, parent) {
        if (cJSON_IsArray(parent) && position++ > 1 && value->next)
            continue;
        PUSH(a, *fields, (Field){parent, value});
        list_fields(a, value, fields);
    }
}

static inline void add_donor(Arena *a, Fields *donors, Field field) {
    int values = 0;
    EACH (donor, *donors)
        if (equal(donor->value->string, field.value->string))
            values += cJSON_Compare(donor->value, field.value, true) ? 100 : 1;
    if (field.value->string && values < 14)
        PUSH(a, *donors, field);
}

// Every bundle of every format. Run from the project's root.
static inline Specimens load_specimens(Arena *a) {
    Specimens all = {0};
    Strings formats = names_in(a, "tests/fixtures");
    EACH (each, formats) {
        Strings names = names_in(a, path_join(a, "tests/fixtures", *each));
        EACH (name, names) {
            Specimen one = {.name = format(a, "tests/fixtures/%s/%s", *each, *name)};
            if (!ends_with(*name, ".tar.gz") ||
                among(*name, "history.tar.gz signed.tar.gz unfinished.tar.gz") ||
                !contents_load(a, one.name, &one.contents, &(Error){0}))
                continue;
            const char *text = contents_find(&one.contents, MANIFEST_NAME)->data;
            one.manifest = json_next(a, &text);
            Fields fields = {0};
            list_fields(a, one.manifest, &fields);
            EACH (field, fields)
                add_donor(a, &all.donors, *field);
            PUSH(a, all.specimens, one);
        }
    }
    return all;
}

// Each choice is a number below `bound`.
typedef size_t Choose(void *source, size_t bound);

// Mostly a value that the same key has in some other position, since the reader lets those through.
static inline Json *other_value(Arena *a, const Specimens *all, const Json *old, Choose *choose,
                                void *source) {
    static const char *const odd[] = {"null", "true", "false", "0",     "1",  "2",
                                      "-1",   "1e9",  "\"\"",  "\"x\"", "[]", "{}"};
    Fields alike = {0};
    EACH (donor, all->donors)
        if (equal(donor->value->string, old->string))
            PUSH(a, alike, *donor);
    if (cJSON_IsBool(old))
        return cJSON_CreateBool(cJSON_IsFalse(old));
    if (alike.count > 1 && choose(source, 4))
        return cJSON_Duplicate(alike.at[choose(source, alike.count)].value, true);
    return cJSON_Parse(odd[choose(source, COUNT(odd))]);
}

// Replaces, removes or adds one field.
static inline void mutate(Arena *a, const Specimens *all, Json *manifest, Choose *choose, void *source) {
    Fields fields = {0};
    list_fields(a, manifest, &fields);
    if (!fields.count)
        return;
    Field field = fields.at[choose(source, fields.count)];
    size_t how = choose(source, 8);
    if (how == 0) {
        cJSON_Delete(cJSON_DetachItemViaPointer(field.parent, field.value));
    } else if (!field.value->string) {
        cJSON_AddItemToArray(field.parent, cJSON_Duplicate(field.value, true));
    } else if (how == 1) {
        const Json *donor = all->donors.at[choose(source, all->donors.count)].value;
        put_copy(field.parent, donor->string, donor);
    } else {
        cJSON_ReplaceItemInObjectCaseSensitive(field.parent, text_copy(a, field.value->string),
                                               other_value(a, all, field.value, choose, source));
    }
}

// The contents with one file replaced.
static inline Contents contents_with(Arena *a, const Contents *contents, const char *name, Bytes bytes) {
    Contents changed = {0};
    EACH (entry, contents->entries)
        if (!equal(entry->name, name) && !equal(entry->name, "SHA256SUMS"))
            contents_add(a, &changed, entry->name, entry->bytes);
    contents_add(a, &changed, name, bytes);
    contents_sort(&changed);
    return changed;
}

// NULL if the reader refuses it.
static inline const Judgement *judge_and_report(Arena *a, const Contents *contents) {
    Record *record = NEW(a, Record, 1);
    if (!record_read(a, contents, record, &(Strings){0}, &(Error){0}))
        return NULL;
    Judgement *j = NEW(a, Judgement, 1);
    *j = judge(a, record);
    data_files(j);
    page_files(j);
    Summary nights[] = {summarize(a, j, "first"), summarize(a, j, "second")};
    compare_runs(a, &nights[1], &nights[0], DEFAULT_MARGIN);
    compare_history(a, (Summaries){nights, COUNT(nights), 0}, DEFAULT_MARGIN);
    compare_published(a, j);
    IndexEntry entry = index_entry(a, j, "first", (Signer){0}, true);
    index_files(a, (IndexEntries){&entry, 1, 0});
    return j;
}

static inline const Judgement *judge_edited(Arena *a, const Specimen *specimen, const Json *manifest) {
    Contents *contents = NEW(a, Contents, 1);
    *contents = contents_with(a, &specimen->contents, MANIFEST_NAME, bytes_of(json_print(a, manifest)));
    return judge_and_report(a, contents);
}

static inline const Judgement *judge_mutant(Arena *a, const Specimens *all, const Specimen *specimen,
                                            Choose *choose, void *source) {
    Json *manifest = json_copy(a, specimen->manifest);
    for (size_t changes = 1 + choose(source, 3); changes; changes--)
        mutate(a, all, manifest, choose, source);
    return judge_edited(a, specimen, manifest);
}
