#include "redact/redact_record.h"

#include "base/json_write.h"
#include "base/shell.h"
#include "redact/private_words.h"
#include "redact/secrets.h"
#include "store/private.h"

#include <string.h>

// Redacts the value of a variable or a flag. If `is_secret`, the whole value is replaced, however short it
// is, unless it is a {placeholder} or starts with "../".
static const char *redact_value(Redactor *r, const char *value, bool is_secret) {
    if (!is_secret || !*value || *value == '{' || starts_with(value, "../"))
        return redact(r, value);
    redactor_note(r, "secret");
    return SECRET_MARK;
}

// Gives the same text as redact_json gives for the plan's variable, so that the judge finds them equal.
static const char *redact_variable(Redactor *r, const char *word) {
    if (!is_assignment(word))
        return redact(r, word);
    return format(r->arena, "%.*s=%s", (int)strcspn(word, "="), word,
                  redact_value(r, text_after(word, "="),
                               is_secret_name(r->arena, copy_n(r->arena, word, strcspn(word, "=")))));
}

static void redact_json(Redactor *r, Json *value) {
    const char *previous = "";
    for (Json *item = value->child, *next; item; item = next) {
        next = item->next;
        const char *text = scalar_text(r->arena, item);
        if (text && equal(value->string, "env") && item->string) {
            const char *clean = redact_value(r, text, is_secret_name(r->arena, item->string));
            if (!equal(clean, text))
                put_text(value, text_copy(r->arena, item->string), clean);
            continue;
        }
        bool follows_flag = is_secret_flag(r->arena, previous);
        previous = cJSON_IsArray(value) ? text_copy(r->arena, or_else(text, "")) : "";
        // Changing these would change what the plan means.
        if (item->string && among(item->string, "name engine model build arms files packed stdin json "
                                                "served_name pattern from better unit server profile"))
            continue;
        const char *clean = cJSON_IsString(item) ? redact_value(r, item->valuestring, follows_flag) : NULL;
        if (clean && equal(item->string, "target") && !among(item->valuestring, "guest host local"))
            clean = "elsewhere";
        if (clean && clean != item->valuestring)
            cJSON_SetValuestring(item, clean);
        redact_json(r, item);
    }
}

static Strings redact_words(Redactor *r, Strings words) {
    Strings clean = {0};
    EACH (word, words)
        PUSH(r->arena, clean, redact_value(r, *word, word > words.at && is_secret_flag(r->arena, word[-1])));
    return clean;
}

static Strings redact_variables(Redactor *r, Strings variables) {
    Strings clean = {0};
    EACH (variable, variables)
        PUSH(r->arena, clean, redact_variable(r, *variable));
    return clean;
}

static const char *keyed(const Redactor *r, const char *text) {
    return private_hash(r->arena, or_else(r->key_path, ""), r->key_path != NULL, text);
}

// Redacts the list of a process's outputs. Each line is "SHA256 KIND NAME", and the first line is for stdout.
// The hashes were taken before redaction, so they still tell outputs apart. The hash of a private output is
// hashed again with a key, so that nobody can test a guess against it.
static const char *redact_written(Redactor *r, const char *written, bool stdout_was_private) {
    Arena *a = r->arena;
    Strings lines = split(a, written, '\n');
    Buffer clean = {.arena = a};
    EACH (line, lines) {
        const char *hash = copy_n(a, *line, strcspn(*line, " ")), *rest = *line + strlen(hash);
        const char *name = line == lines.at ? "" : or_else(text_after(text_after(rest, " "), " "), ""),
                   *plain = redact(r, name);
        bool is_private = has_string(r->private_hashes, hash) || (line == lines.at && stdout_was_private);
        buffer_addf(&clean, "%s%.*s%s", is_private ? keyed(r, hash) : hash,
                    (int)(strlen(rest) - strlen(name)), rest, plain);
        // A redacted name gets a keyed suffix, so that different names stay different.
        buffer_add(&clean, equal(plain, name) ? "\n" : format(a, " (%.8s)\n", keyed(r, name)));
    }
    return written ? buffer_text(&clean) : NULL;
}

// Returns redacted copies. The originals are unchanged, so that the record can be redacted again with other
// texts spared.
static Processes redact_processes(Redactor *r, Processes originals) {
    Processes processes = {0};
    EACH (original, originals) {
        PUSH(r->arena, processes, *original);
        Process *process = &LAST(processes);
        process->argv = redact_words(r, process->argv);
        process->env = redact_variables(r, process->env);
        process->discarded = redact(r, process->discarded);
        process->out = redact_printed(r, process->out);
        process->err = redact_printed(r, process->err);
        process->written = redact_written(r, process->written, !equal(process->out, original->out));
        // Process lists were already reduced to totals when the readings were taken, so only note their
        // removal.
        if (contains(process->readings, "-- ps, summed") && !has_string(r->kinds, "process lists"))
            PUSH(r->arena, r->kinds, "process lists");
    }
    return processes;
}

void redact_record(Redactor *r, Record *record) {
    redactor_spare(r, record);
    Json *source = json_copy(r->arena, record->plan.source);
    redact_json(r, source);
    Processes trials = record->trials;
    record->trials = redact_processes(r, record->trials);
    EACH (redacted, record->trials)
        if (!equal(trials.at[redacted - record->trials.at].written, redacted->written))
            record->results_key = format(r->arena, "%.8s", keyed(r, ""));
    record->plan = (Plan){.source = source};
    record->untimed = redact_processes(r, record->untimed);
    __typeof__(record->machines) machines = {0};
    EACH (machine, record->machines) {
        PUSH(r->arena, machines, *machine);
        LAST(machines).manager_version = redact(r, machine->manager_version);
    }
    record->machines = machines;
    sort_strings(r->kinds);
    record->redacted = r->kinds;
}
