// Redaction makes one pass over the text. At each position, the recognisers are asked in turn how many bytes
// to remove there.
#include "redact/redact.h"

#include "base/system.h"
#include "base/withheld.h"
#include "redact/private_words.h"
#include "redact/secrets.h"

#include <math.h>
#include <pwd.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct {
    const char *kind, *plural;
} kinds[] = {{"home", "home paths"},       {"user", "user names"},   {"host", "host names"},
             {"vm", "VM names"},           {"address", "addresses"}, {"secret", "secrets"},
             {"serial", "serial numbers"}, {"pid", "process ids"},   {"inherited", "inherited variables"}};

#define INHERITED_MARK "<inherited>"
// A Redactor remembers this many of the texts that it has removed, so that any which turn out to be public
// can be kept. Those beyond the limit stay redacted.
enum { MOST_SPARED = 500 };

static bool is_word_part(char c) {
    return is_alnum(c) || c == '_' || c == '-' || (c & 0x80);
}

void redactor_know(Redactor *r, const char *kind, const char *text) {
    // Text that looks like a number is ignored, since redaction must never change a number.
    if (text && strlen(text) >= 2 && text[strspn(text, "0123456789.-+eE")] != '\0' &&
        !equal(text, "localhost"))
        PUSH(r->arena, r->known, (Pair){text, kind});
    const char *dot = equal(kind, "host") && text ? strchr(text, '.') : NULL;
    if (dot)
        redactor_know(r, kind, copy_n(r->arena, text, (size_t)(dot - text)));
}

void redactor_know_folder(Redactor *r, const char *folder) {
    EACH (known, r->known)
        if (equal(known->value, "home") && starts_with(folder, known->key) &&
            folder[strlen(known->key)] == '/') {
            PUSH(r->arena, r->folders, format(r->arena, "%s/", folder + strlen(known->key)));
            return;
        }
}

void redactor_know_self(Redactor *r) {
    const struct passwd *user = getpwuid(getuid());
    redactor_know(r, "home", environment("HOME"));
    redactor_know(r, "user", user ? text_copy(r->arena, user->pw_name) : NULL);
    redactor_know(r, "host", own_host_name(r->arena));
    redactor_know(r, "secret", environment("HF_TOKEN"));
    redactor_know(r, "secret", environment("METALPROOF_SSH_PASSWORD"));
}

typedef struct {
    const char *start, *at; // the whole text, and the cursor in it
    const char *kind;
    size_t kept; // how many bytes to keep at the cursor before the removed part starts
    // No address starts before this. Without it, text such as a.a.a. would be read again from every letter.
    const char *no_address_before;
    bool is_known; // the match is one of the redactor's known texts, not a guess from its shape
} Cursor;

// Whether the name is part of a word in a path, as "ann" is in /Volumes/ann-ssd. Parts of our own file names
// do not count, so a VM called "bench" leaves llama-bench alone.
static bool is_piece_of_path(const Cursor *p, const char *name) {
    static const char *const own_pieces =
        "bench perplexity shim probe metalproof ggml metal blas base common impl python";
    const char *start = p->at;
    while (start > p->start && p->at - start < 255 && (is_word_part(start[-1]) || start[-1] == '.'))
        start--;
    char next = p->at[strlen(name)];
    return start > p->start && start[-1] == '/' && strlen(name) >= 3 && !among(name, own_pieces) &&
           (!is_word_part(next) || next == '-' || next == '_');
}

static size_t known_text(const Redactor *r, Cursor *p) {
    size_t longest = 0;
    char before = *(p->at > p->start ? p->at - 1 : " ");
    EACH (known, r->known) {
        size_t size = *p->at == *known->key ? strlen(known->key) : 0;
        if (size <= longest || strncmp(p->at, known->key, size) != 0 ||
            ((is_word_part(before) || is_word_part(p->at[size])) && !is_piece_of_path(p, known->key)))
            continue;
        bool json_key = before == '"' && starts_with(p->at + size, "\":"),
             in_login = before == '@' || p->at[size] == '@';
        bool placeholder = (before == '<' && p->at[size] == '>') || (before == '{' && p->at[size] == '}');
        bool in_path = before == '/' || is_piece_of_path(p, known->key);
        bool spared = !among(known->value, "secret home") && !in_path &&
                      (r->bare_names_stay || has_string(r->spared, known->key));
        if (placeholder || (!in_login && (json_key || spared || is_judged_word(known->key) ||
                                          among(known->key, or_else(r->vocabulary, "")))))
            continue;
        longest = size;
        p->kind = known->value;
        p->is_known = true;
    }
    return longest;
}

// Whether a space is inside a home folder's name, as in "/Users/John Smith" or "/home/ann lee/x".
static bool name_goes_on(const char *at) {
    if (starts_with(at, "\\ "))
        at++;
    if (*at != ' ')
        return false;
    const char *end = at + 1;
    while (is_word_part(*end))
        end++;
    return end > at + 1 && is_alnum(at[1]) && (*end == '/' || (at[1] >= 'A' && at[1] <= 'Z'));
}

static size_t home_path(Cursor *p) {
    Strings roots = STRINGS("/Users/", "/home/", "\\/Users\\/", "\\/home\\/");
    p->kind = "home";
    EACH (root, roots) {
        if (!starts_with(p->at, *root) || starts_with(p->at, "/Users/Shared"))
            continue;
        const char *name = p->at + strlen(*root), *end = name;
        // llama-bench writes each byte of an accented letter as a \u escape.
        while (is_word_part(*end) || *end == '.' || *end == '@' || starts_with(end, "\\u") ||
               (end > name && name_goes_on(end)))
            end++;
        if (end > name)
            return (size_t)(end - p->at);
    }
    return 0;
}

// `at` points just past a home folder. Returns the length of the folder names that follow, including the last
// slash. A name may hold a space only in a folder that the run is known to have used.
static size_t folders_below_home(const Redactor *r, const char *at) {
    size_t size = 0;
    EACH (folder, r->folders)
        size = starts_with(at, *folder) && strlen(*folder) > size ? strlen(*folder) : size;
    if (*at != '/' && !starts_with(at, "\\/"))
        return 0;
    for (size_t end = size + strcspn(at + size, " \t\n\"'`,:;|<>()[]{}"); end > size; end--)
        if (at[end - 1] == '/')
            size = end;
    return size > strlen("\\/") ? size : 0;
}

// Returns the length of "~" or "/own-home" at the cursor, or 0. These spellings of a home folder name nobody,
// but the folders below them may be private.
static size_t anonymous_home(const Cursor *p) {
    bool is_tilde = *p->at == '~' && (p->at == p->start || !is_word_part(p->at[-1]));
    return is_tilde ? 1 : starts_with(p->at, "/own-home/") ? strlen("/own-home") : 0;
}

static size_t secret(Cursor *p) {
    SecretSpan found = secret_at(p->start, p->at);
    p->kind = "secret";
    p->kept = found.skipped;
    return found.size;
}

// `pattern` has an x for each hex digit.
static bool has_shape(const char *at, const char *pattern) {
    for (; *pattern; at++, pattern++)
        if (*pattern == 'x' ? !*at || !strchr("0123456789abcdefABCDEF", *at) : *at != *pattern)
            return false;
    return !is_alnum(*at);
}

static size_t ipv4(const Cursor *p) {
    const char *at = p->at;
    if (*at == '0' || (at > p->start && at[-1] == '.'))
        return 0;
    for (int part = 0; part < 4; part++) {
        size_t digits = strspn(at, "0123456789");
        if (!digits || digits > 3 || (digits > 1 && *at == '0') ||
            (digits == 3 && strncmp(at, "255", 3) > 0) || (part < 3 && at[digits] != '.'))
            return 0;
        at += digits + (part < 3);
    }
    // llama.cpp's log timestamps look like IPv4 addresses, but are followed by a log level such as I or W.
    bool log_time = at[0] == ' ' && at[1] && strchr("DIWE", at[1]) && (at[2] == ' ' || at[2] == '\n');
    return log_time || is_alnum(*at) || (*at == '.' && is_digit(at[1])) ? 0 : (size_t)(at - p->at);
}

static size_t ipv6(const char *at) {
    size_t size = 0, colons = 0;
    bool doubled = false;
    for (; size < 40 && at[size] && strchr("0123456789abcdef:", at[size]); size++) {
        colons += at[size] == ':';
        doubled |= at[size] == ':' && at[size + 1] == ':';
    }
    bool global_or_private = has_shape(at, "xxxx") && at[4] == ':' && strchr("23f", *at);
    return global_or_private && (doubled || colons == 7) && !is_alnum(at[size]) ? size : 0;
}

// A login, or a pasted prompt: "ann@studio ~ %" in zsh, or "studio:~ ann$" in bash.
static size_t login(Cursor *p) {
    p->kind = "address";
    const char *at = p->at;
    char before = *(at > p->start ? at - 1 : "\n");
    if (!strchr("\n [(", before))
        return 0;
    size_t first = word_size(at, "._-"), second = at[first] ? word_size(at + first + 1, "._-") : 0;
    char next = at[first + (second ? 1 + second : 0)];
    if (at[first] == '@' && second && !is_digit(at[first + 1]) && next && strchr(" :]\n", next))
        return first + 1 + second;
    if (before != '\n' || at[first] != ':' || strchr(" \n", at[first + 1]))
        return 0;
    const char *user = at + strcspn(at, " \n");
    size_t size = *user == ' ' ? word_size(user + 1, "._-") : 0;
    return size && starts_with(user + 1 + size, "$ ") ? (size_t)(user - at) + 1 + size : 0;
}

// An e-mail address, or a name on the local network.
static size_t named_address(Cursor *p) {
    size_t user = word_size(p->at, "._+-"),
           domain = p->at[user] == '@' ? word_size(p->at + user + 1, ".-") : 0;
    p->no_address_before = p->at + user;
    if (user && domain && !is_digit(p->at[user + 1]) && memchr(p->at + user + 1, '.', domain - 1))
        return user + 1 + domain;
    return user > 6 && strncmp(p->at + user - 6, ".local", 6) == 0 ? user : 0;
}

static size_t address(Cursor *p) {
    p->kind = "address";
    size_t size = p->at >= p->no_address_before ? named_address(p) : 0;
    if (size)
        return size;
    return has_shape(p->at, "xx:xx:xx:xx:xx:xx") ? 17 : ipv4(p) + ipv6(p->at);
}

static size_t serial(Cursor *p) {
    p->kind = "serial";
    if (has_shape(p->at, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"))
        return 36;
    size_t key = strncasecmp(p->at, "serial number", 13) == 0 ? 13 : word_size(p->at, "_-");
    if (key < 12 || !(strncasecmp(p->at + key - 12, "serialnumber", 12) == 0 ||
                      (key > 12 && strncasecmp(p->at + key - 13, "serial", 6) == 0)))
        return 0;
    p->kept = key + (starts_with(p->at + key, " (system)") ? 9 : 0);
    size_t gap = strspn(p->at + p->kept, "\" :=");
    p->kept += gap;
    return gap ? word_size(p->at + p->kept, "") : 0;
}

// Returns the length of a prefix such as NSLog's "2026-08-09 12:41:47.024 llama-bench[2738:54808] ", before a
// shim's status line.
static size_t log_prefix(const Cursor *p) {
    if ((p->at > p->start && p->at[-1] != '\n') || !has_shape(p->at, "xxxx-xx-xx xx:xx:xx.xxx"))
        return 0;
    const char *close = p->at + strcspn(p->at, "]\n");
    return starts_with(close, "] [") ? (size_t)(close + 2 - p->at) : 0;
}

static bool is_own_word(const Redactor *r, const char *at, size_t size) {
    return r->vocabulary && memmem(r->vocabulary, strlen(r->vocabulary), at, size);
}

static size_t recognise(const Redactor *r, Cursor *p) {
    size_t size = 0;
    bool word_start = p->at == p->start || !is_word_part(p->at[-1]);
    bool may_guess = word_start && !r->only_homes;
    if (may_guess && (*p->at == '-' || *p->at == '_')) {
        size = secret(p);
        p->kept = size ? p->kept : 0;
    } else if (may_guess && is_alnum(*p->at)) {
        p->kind = "pid";
        size = log_prefix(p);
        size_t (*const recognisers[])(Cursor *) = {secret, address, login, serial};
        for (size_t i = 0; !size && i < COUNT(recognisers); i++)
            if (!(size = recognisers[i](p)))
                p->kept = 0;
    }
    // The plan's own names are never private, whatever they look like.
    if (size && !equal(p->kind, "secret") && is_own_word(r, p->at, size))
        size = 0;
    if (!size && (word_start || p->at[-1] == '-' || p->at[-1] == '_'))
        size = known_text(r, p);
    return size || (*p->at != '/' && *p->at != '\\') ? size : home_path(p);
}

void redactor_note(Redactor *r, const char *kind) {
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (equal(kinds[i].kind, kind) && !has_string(r->kinds, kinds[i].plural))
            PUSH(r->arena, r->kinds, kinds[i].plural);
}

// Returns whether the text is in `spared`. If it is not, this adds it to `removed`, so that a later attempt
// can spare it.
static bool is_spared(Redactor *r, const char *at, size_t size) {
    const char *text = copy_n(r->arena, at, size);
    if (has_string(r->spared, text))
        return true;
    if (r->removed.count < MOST_SPARED && !has_string(r->removed, text))
        PUSH(r->arena, r->removed, text);
    return false;
}

const char *redact_shapes(Redactor *r, const char *text) {
    Buffer out = {.arena = r->arena};
    const char *copied = text;
    Cursor cursor = {.start = text, .no_address_before = text};
    for (const char *at = text; at && *at;) {
        cursor.at = at;
        cursor.kept = 0;
        cursor.is_known = false;
        size_t size = recognise(r, &cursor), kept = size ? cursor.kept : anonymous_home(&cursor);
        bool is_home = size ? equal(cursor.kind, "home") : kept > 0;
        size_t folders = is_home && !r->keeps_folders ? folders_below_home(r, at + kept + size) : 0;
        if (!size && !folders) {
            at++;
            continue;
        }
        at += kept;
        // A name that is known is spared by its own rule, in known_text.
        if (!cursor.is_known && !(is_home && size) && !(size && equal(cursor.kind, "pid")) &&
            is_spared(r, at, size + folders)) {
            at += size + folders;
            continue;
        }
        buffer_add_bytes(&out, copied, (size_t)(at - copied));
        if (is_home)
            buffer_addf(&out, "%s%s", size ? "~" : "", folders ? "/" FOLDERS_MARK "/" : "");
        else if (!equal(cursor.kind, "pid"))
            buffer_addf(&out, "<%s>", cursor.kind);
        if (size) {
            r->example = or_else(r->example,
                                 copy_n(r->arena, at, equal(cursor.kind, "secret") && size > 3 ? 3 : size));
            redactor_note(r, cursor.kind);
        }
        copied = at += size + folders;
    }
    if (copied == text)
        return text;
    buffer_add(&out, copied);
    return equal(out.data, text) ? text : out.data;
}

// Replaces each of `values` with its mark. This must run before redact_shapes, which could match only the
// start of a value and leave the rest.
static const char *redact_with(Redactor *r, const char *text, Pairs values, const char *kind) {
    Pairs marks = {0};
    EACH (value, values) {
        if (!contains(text, value->key))
            continue;
        // A secret is spared only if the plan's own names publish it anyway.
        bool may_spare = equal(value->value, INHERITED_MARK) || contains(r->vocabulary, value->key);
        if (!may_spare || !is_spared(r, value->key, strlen(value->key)))
            PUSH(r->arena, marks, *value);
    }
    const char *rest = marks.count ? with_marks(r->arena, bytes_of(text), marks).data : text;
    if (rest != text)
        redactor_note(r, kind);
    return rest;
}

const char *redact(Redactor *r, const char *text) {
    return redact_shapes(r, redact_with(r, text, withheld_values(), "secret"));
}

// A program that prints its variables as JSON, or as Python does, may escape a value in any way. So the value
// is found by its name, and runs to the closing quote.
static const char *without_listed_values(Redactor *r, const char *text) {
    EACH (name, r->inherited_names) {
        Buffer clean = {.arena = r->arena};
        const char *copied = text;
        for (const char *at = text; at && (at = strstr(at, *name)); at++) {
            const char *end = at + strlen(*name);
            if (at <= copied || !strchr("\"'", at[-1]) || *end != at[-1] || end[1] != ':')
                continue;
            const char *quote = end + 2 + strspn(end + 2, " ");
            if (!*quote || !strchr("\"'", *quote))
                continue;
            for (end = quote + 1; *end && *end != *quote && *end != '\n'; end++)
                end += *end == '\\' && end[1];
            buffer_addf(&clean, "%.*s" INHERITED_MARK, (int)(quote + 1 - copied), copied);
            copied = end;
        }
        if (copied != text) {
            text = format(r->arena, "%s%s", buffer_text(&clean), copied);
            redactor_note(r, "inherited");
        }
    }
    return text;
}

const char *redact_printed(Redactor *r, const char *text) {
    text = without_listed_values(r, redact_with(r, text, withheld_values(), "secret"));
    return redact(r, redact_with(r, text, r->inherited, "inherited"));
}

// A short value, such as 1 or main, would turn up by chance. So it is removed only after its name.
void redactor_know_inherited(Redactor *r, Pairs variables) {
    enum { BEYOND_CHANCE = 8 };
    Arena *a = r->arena;
    EACH (variable, variables) {
        const char *value = variable->value;
        PUSH(a, r->inherited_names, variable->key);
        if (strlen(value) >= BEYOND_CHANCE && isnan(whole_number(value)) && !is_judged_word(value))
            PUSH(a, r->inherited, (Pair){value, INHERITED_MARK});
        else if (*value)
            PUSH(a, r->inherited,
                 (Pair){format(a, "%s=%s", variable->key, value),
                        format(a, "%s=" INHERITED_MARK, variable->key)});
        // Each line of a value such as a key may be printed apart from the others.
        Strings lines = contains(value, "\n") ? split(a, value, '\n') : (Strings){0};
        EACH (line, lines)
            if (strlen(*line) >= BEYOND_CHANCE)
                PUSH(a, r->inherited, (Pair){*line, INHERITED_MARK});
    }
}

const char *without_home(Arena *a, const char *text) {
    const char *home = environment("HOME");
    Redactor r = {.arena = a, .only_homes = true};
    redactor_know(&r, "home", home);
    return redact_shapes(&r, text);
}

Strings without_secrets(Arena *a, Strings words) {
    Pairs all = private_values(a, words, NULL), named = {0};
    EACH (value, all)
        if (equal(value->value, SECRET_MARK))
            PUSH(a, named, *value);
    Strings plain = {0};
    EACH (word, words)
        PUSH(a, plain,
             word > words.at && is_secret_flag(a, word[-1])
                 ? ""
                 : redact_shapes(&(Redactor){.arena = a, .keeps_folders = true},
                                 with_marks(a, bytes_of(*word), named).data));
    return plain;
}

void redactor_spare(Redactor *r, const Record *record) {
    const Plan *plan = &record->plan;
    Buffer words = {.arena = r->arena};
    buffer_addf(&words, "%s %s %s", plan->name, or_else(plan->model, ""), or_else(plan->build, ""));
    EACH (arm, plan->arms)
        buffer_addf(&words, " %s", arm->name);
    EACH (workload, plan->workloads)
        buffer_addf(&words, " %s %s %s %s", workload->name, workload->unit, or_else(workload->pattern, ""),
                    or_else(workload->json, ""));
    EACH (file, plan->files)
        buffer_addf(&words, " %s %s", file->key, file->value);
    EACH (machine, record->machines)
        buffer_addf(&words, " %s", or_else(machine->chip, ""));
    r->vocabulary = words.data;
}
