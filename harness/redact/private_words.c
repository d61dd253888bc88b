#include "redact/private_words.h"

#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/system.h"
#include "base/withheld.h"
#include "engine/engine.h"
#include "redact/secrets.h"

#include <string.h>

enum { LONGEST_NAME = 60 };

typedef struct {
    Arena *arena;
    const Plan *plan; // or NULL
    Pairs found;
} Search;

static void add(Search *s, const char *value, const char *mark) {
    if (!pair_value(s->found, value))
        PUSH(s->arena, s->found, (Pair){value, mark});
}

// Whether the text is a path that need not be hidden. A pinned file's name is published anyway. Before there
// is a plan, any path might be pinned later, so it counts as public too.
static bool is_public_path(const Search *s, const char *text) {
    Arena *a = s->arena;
    if (*text == '/' && !equal(parent_of(a, text), "/") && is_folder(parent_of(a, text)))
        return true;
    if (!s->plan)
        return path_exists(text) || find_program(a, text) || ends_with(text, ".gguf") ||
               starts_with(text, "./") || starts_with(text, "../") || starts_with(text, "~/") ||
               (contains(text, "/") && !equal(parent_of(a, text), "/") && is_folder(parent_of(a, text)));
    bool is_public = starts_with(text, "../") || starts_with(text, "~/") || starts_with(text, "{llama}/");
    EACH (file, s->plan->files)
        is_public |= equal(text, format(a, "{%s}", file->key)) || equal(text, format(a, "{%s}/", file->key));
    const Engine *engine = s->plan->engine;
    is_public |= engine->is_public_path && engine->is_public_path(a, s->plan, text);
    return is_public || (s->plan->model && contains(s->plan->model, slug(a, text)));
}

// Adds the longer parts of a value as well, since a program may print only a part, such as one cookie or one
// line of a key.
static void add_parts(Search *s, const char *value, const char *separators, const char *mark) {
    for (const char *at = value; *(at += strspn(at, separators)); at += strcspn(at, separators)) {
        const char *part = copy_n(s->arena, at, strcspn(at, separators));
        if (strlen(part) >= LONG_TOKEN ||
            (strlen(part) >= SHORTEST_SECRET_PART && strpbrk(part, "0123456789")))
            add(s, part, mark);
    }
}

static void add_named(Search *s, const char *name, const char *value) {
    if (!*value || would_spoil_logs(s->arena, name, value) || (is_public_path(s, value) && *value != '/') ||
        path_exists(value))
        return;
    add(s, value, SECRET_MARK);
    add_parts(s, value, " \t\n;,&=:@", SECRET_MARK);
    // Programs escape non-ASCII letters in many ways, so also add the ASCII stretches between those letters.
    Buffer plain = {.arena = s->arena};
    for (const char *at = value; *at; at++)
        buffer_add_bytes(&plain, *at & 0x80 ? " " : at, 1);
    add_parts(s, buffer_text(&plain), " ", SECRET_MARK);
}

static void look_at_url(Search *s, const char *url) {
    const char *host = text_after(url, "://"), *last_at = strrchr(host, '@'),
               *password = text_after(host, ":");
    if (last_at && password && password < last_at && password - host <= (ptrdiff_t)strcspn(host, "/"))
        add_named(s, "password", copy_n(s->arena, password, (size_t)(last_at - password)));
    host = memchr(host, '@', strcspn(host, "/")) ? text_after(host, "@") : host;
    size_t size = strcspn(host, "/?#");
    if (!host[size] || !host[size + 1])
        return;
    add(s, host, format(s->arena, "%.*s/" WITHHELD_MARK, (int)size, host));
    add_parts(s, host + size, "/?&=#", WITHHELD_MARK);
}

static void look_at_word(Search *s, const char *previous, const char *word, bool in_sentence);

static void look_at_value(Search *s, const char *value, bool in_sentence) {
    Arena *a = s->arena;
    if (is_public_path(s, value))
        return;
    Strings tokens = split(a, replace_all(a, replace_all(a, value, "\n", " "), "\t", " "), ' ');
    if (!tokens.count || equal(tokens.at[0], value)) {
        if (contains(value, "://"))
            look_at_url(s, value);
        else if (is_long_token(value, in_sentence))
            add(s, value, WITHHELD_MARK);
        return;
    }
    Strings quoted = {0};
    split_words(a, value, &quoted);
    EACH (word, quoted)
        if (word > quoted.at && is_secret_flag(a, word[-1]))
            add_named(s, word[-1], *word);
    const char *previous = "";
    EACH (token, tokens) {
        const char *bare = *token + strspn(*token, "\"'({[");
        size_t size = strlen(bare);
        while (size && strchr("\"')}],.;", bare[size - 1]))
            size--;
        look_at_word(s, previous, copy_n(a, bare, size), true);
        previous = *token;
    }
}

static void look_at_word(Search *s, const char *previous, const char *word, bool in_sentence) {
    Arena *a = s->arena;
    const char *name = copy_n(a, word, word_size(word, "_-.")), *rest = word + strlen(name);
    bool has_value = *name && rest[0] == '=' && rest[1] && rest[1] != '=' && strlen(name) <= LONGEST_NAME;
    if (is_secret_flag(a, previous)) {
        add_named(s, previous, word);
    } else if ((among(previous, "-u --user") || equal(name, "--user")) && contains(word, ":")) {
        add_named(s, previous, text_after(word, ":"));
    } else if ((has_value || (*rest == ':' && !starts_with(rest, "://"))) && is_secret_name(a, name)) {
        add_named(s, name, rest + 1 + strspn(rest + 1, " "));
    } else {
        for (const char *at = word; !in_sentence && *at; at++) {
            SecretSpan found = at == word || !word_size(at - 1, "_-") ? secret_at(word, at) : (SecretSpan){0};
            if (found.size)
                add_named(s, copy_n(a, at, found.skipped), copy_n(a, at + found.skipped, found.size));
            at += found.size ? found.skipped + found.size - 1 : 0;
        }
        look_at_value(s, has_value ? rest + 1 : word, in_sentence);
    }
}

static void look_at_words(Search *s, Strings words) {
    const Engine *engine = s->plan ? s->plan->engine : NULL;
    EACH (word, words) {
        const char *previous = word > words.at ? word[-1] : "";
        // The values of some flags must stay, because the judge reads them. Before there is a plan the engine
        // is unknown, so every engine is asked.
        bool is_judged = false;
        for (const Engine *const *each = engines; *each; each++)
            is_judged |= (!engine || engine == *each) && (*each)->judges_value &&
                         (*each)->judges_value(s->arena, previous, *word);
        if (!is_judged)
            look_at_word(s, previous, *word, false);
    }
}

Pairs private_values(Arena *a, Strings words, const Plan *plan) {
    Search s = {.arena = a, .plan = plan};
    look_at_words(&s, words);
    return s.found;
}

Pairs private_values_of_plan(Arena *a, const Plan *plan) {
    Search s = {.arena = a, .plan = plan};
    look_at_words(&s, plan->command);
    EACH (arm, plan->arms)
        look_at_words(&s, assignments(a, arm->env));
    return s.found;
}

// The paths that our own messages must be able to show. It is set once, before any value is withheld.
static Arena lasting;
static const char *public_text = "";

void withhold_nothing_in(Strings texts) {
    EACH (text, texts)
        public_text = format(&lasting, "%s\n%s", public_text, or_else(*text, ""));
}

static void withhold_all(Pairs values) {
    EACH (value, values)
        if (!equal(value->value, WITHHELD_MARK) ||
            !(is_ordinary_name(value->key) || contains(public_text, value->key)))
            withhold(value->key, value->value);
}

void withhold_typed(Arena *a, Strings words) {
    withhold_all(private_values(a, words, NULL));
}

void withhold_plan(Arena *a, const Plan *plan) {
    withhold_all(private_values_of_plan(a, plan));
}

// NOLINTNEXTLINE(readability-redundant-declaration): macOS does not declare it
extern char **environ;

Pairs inherited_variables(Arena *a) {
    Pairs variables = {0};
    for (char **entry = environ; *entry; entry++)
        if (is_assignment(*entry) && !is_harmless_variable(copy_n(a, *entry, strcspn(*entry, "="))))
            set_assignment(a, &variables, *entry);
    return variables;
}

// Inherited secrets are withheld because our messages quote programs' logs. Absolute paths are not, since the
// same path may be part of a command that we print for the user.
void withhold_inherited(Arena *a) {
    Pairs variables = inherited_variables(a);
    EACH (variable, variables)
        if (*variable->value != '/')
            withhold_typed(a, STRINGS(format(a, "%s=%s", variable->key, variable->value)));
}
