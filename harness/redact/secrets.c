#include "redact/secrets.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_WORD = 30 };

static const char *const judged_words = "llama Apple macOS Linux GPU CPU MTL BLAS Metal Paravirtual Virtual "
                                        "device family name true false null none auto "
                                        "mmap layer stock unlocked guest host before during after calm Pages "
                                        "free used total some cpu all other virtual "
                                        "machines page size sec bfloat tensor matrix has simdgroup reduction "
                                        "Enabled for Loaded into Mean KLD PPL Final "
                                        "mlx mlx-lm model batched single stdout stderr wall lower higher "
                                        "command llama-bench pagesize therm power gpu";

bool is_judged_word(const char *word) {
    return among(word, judged_words);
}

static bool name_ends_with(const char *name, size_t size, const char *ending) {
    return size >= strlen(ending) && strncasecmp(name + size - strlen(ending), ending, strlen(ending)) == 0;
}

static bool name_ends_with_any(const char *name, size_t size, Strings endings) {
    EACH (ending, endings)
        if (name_ends_with(name, size, *ending))
            return true;
    return false;
}

// The names that introduce a secret. A program's output is full of words such as "session" and "pin", so some
// count only in what the user typed.
typedef enum { AS_ENDING, AS_LAST_WORD, AS_ANY_WORD } NamePart;
static const struct {
    NamePart part;
    bool only_typed;
    const char *words;
} secret_names[] = {
    {AS_ENDING, false,
     "token secret password passwd passphrase key api-keys api_keys key_base credentials cookie _PASS -pass"},
    {AS_LAST_WORD, false, "pwd pat auth sig"},
    {AS_LAST_WORD, true, "hft jwt dsn pw pin passcode session webhook bearer credential authorization"},
    {AS_ENDING, true, "pass"},
    {AS_ANY_WORD, true, "password passwords passwd passphrase secret secrets creds userpass"},
};
static const char *const harmless_endings = "bypass compass multipass lowpass highpass bandpass";
// A name such as PASSWORD_FILE says where a secret is, and holds none.
static const char *const endings_of_paths = "file path dir name";

// The variables that a program may inherit and print, and that tell nothing of the user.
static const char *const harmless_variables =
    "PATH HOME PWD OLDPWD TMPDIR USER LOGNAME SHELL SHLVL TERM COLORTERM TERM_PROGRAM LANG LANGUAGE TZ CI _ "
    "EDITOR PAGER MANPATH "
    "COMMAND_MODE XPC_FLAGS __CF_USER_TEXT_ENCODING RUNNER_OS RUNNER_ARCH DEVELOPER_DIR SDKROOT";

bool is_harmless_variable(const char *name) {
    return among(name, harmless_variables) || starts_with(name, "LC_");
}

// Whether the name contains the `size` bytes at `word`, in the position that `part` asks for. Case is ignored
// unless the word starts with a separator, so "_PASS" matches DB_PASS but not forward_pass.
static bool has_part(const char *name, size_t name_size, NamePart part, const char *word, size_t size) {
    for (size_t end = name_size; end >= size; end--) {
        bool starts = end == size || !is_alnum(name[end - size - 1]),
             ends = end == name_size || !is_alnum(name[end]);
        if ((is_alnum(*word) ? strncasecmp : strncmp)(name + end - size, word, size) == 0 &&
            (part == AS_ENDING || (starts && ends)))
            return true;
        if (part != AS_ANY_WORD)
            break;
    }
    return false;
}

static bool is_named(const char *name, size_t size, bool is_typed, NamePart loosest) {
    // Ignore a trailing number, as in API_KEY_2.
    while (size > 1 && (is_digit(name[size - 1]) || name[size - 1] == '_'))
        size--;
    if (size == strlen("pwd") && name_ends_with(name, size, "pwd"))
        return false; // the shell's working folder
    for (size_t i = 0; i < COUNT(secret_names); i++)
        for (const char *word = secret_names[i].words; *word;
             word += strcspn(word, " "), word += *word == ' ')
            if ((is_typed || !secret_names[i].only_typed) && secret_names[i].part <= loosest &&
                has_part(name, size, secret_names[i].part, word, strcspn(word, " ")))
                return true;
    return false;
}

static bool is_typed_name(Arena *a, const char *name, NamePart loosest) {
    Strings words = split(a, slug(a, name), '-');
    const char *last = words.count ? LAST(words) : "";
    return !among(last, harmless_endings) &&
           is_named(name, strlen(name), true, among(last, endings_of_paths) ? AS_LAST_WORD : loosest);
}

bool is_secret_name(Arena *a, const char *name) {
    return is_typed_name(a, name, AS_ANY_WORD) ||
           (starts_with(name, "TOKEN_") && !among(slug(a, strrchr(name, '_')), endings_of_paths));
}

bool is_secret_flag(Arena *a, const char *word) {
    return *word == '-' && made_of(word, "_-") && is_secret_name(a, word);
}

bool would_spoil_logs(Arena *a, const char *name, const char *value) {
    const char *plain = slug(a, name);
    bool is_often_plain = !contains(plain, "api") && (ends_with(plain, "key") || ends_with(plain, "token"));
    if (!value[strspn(value, "0123456789")])
        return strlen(value) <
               (is_often_plain || !is_typed_name(a, name, AS_LAST_WORD) ? SHORTEST_SECRET_PART : 4);
    return strlen(value) < 2 || is_judged_word(value) ||
           (is_often_plain && strlen(value) < 10 && !strpbrk(value, "0123456789-_"));
}

static bool is_number(const char *token) {
    return !starts_with(token, "0x") &&
           (!token[strspn(token, "0123456789.,:+-x")] || !isnan(whole_number(token)));
}

static bool is_flag(const char *token) {
    return starts_with(token, "--") && made_of(token, "-_.") && !strpbrk(token, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

// Whether the token is natural language. Mostly non-ASCII text always counts, since some languages put no
// spaces between words.
static bool is_prose(const char *token, bool in_sentence) {
    bool has_letters_only =
        !strpbrk(token, "0123456789_/=&%$#@+") && !strpbrk(token + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    size_t accented = 0;
    for (const char *at = token; *at; at++)
        accented += (*at & 0x80) != 0;
    return 2 * accented > strlen(token) || (in_sentence && has_letters_only && strlen(token) <= LONGEST_WORD);
}

bool is_long_token(const char *token, bool in_sentence) {
    return strlen(token) >= LONG_TOKEN && !is_number(token) && !is_flag(token) &&
           !is_prose(token, in_sentence);
}

// The length of the word or number at the start: digits, capitals, or small letters after at most one
// capital.
static size_t run_size(const char *at) {
    static const char small[] = "abcdefghijklmnopqrstuvwxyz";
    if (is_digit(*at))
        return strspn(at, "0123456789");
    size_t capitals = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (capitals > 1)
        return capitals - (strspn(at + capitals, small) > 1);
    return capitals + strspn(at + capitals, small);
}

// People make names of words and numbers, as in Qwen2.5-Coder-7B. Random text changes between small letters,
// capitals and digits at nearly every second character.
bool is_ordinary_name(const char *token) {
    enum { LONGEST_RUN = 14, FEW_RUNS = 3, LONG_PIECE = 8 };
    static const char separators[] = "-_./:";
    bool has_word = false;
    if (!made_of(token, separators) || !strpbrk(token, separators) || secret_at(token, token).size)
        return false;
    for (const char *at = token; *(at += strspn(at, separators));) {
        size_t size = strcspn(at, separators), runs = 0;
        for (const char *end = at + size; at < end; at += run_size(at), runs++) {
            if (run_size(at) > LONGEST_RUN)
                return false;
            has_word |= runs == 0 && run_size(at) >= 3 &&
                        (at[1] >= 'a' || (run_size(at) == size && !is_digit(*at) && strpbrk(token, "._")));
        }
        if (runs > FEW_RUNS + (size < LONG_PIECE) && size < 3 * runs)
            return false;
    }
    return has_word;
}

// Whether a name that ends in "key" introduces a secret. In free text "key" mostly means something else, so
// only forms such as API_KEY, apiKey and ?key= count.
static bool is_secret_key(const char *name, size_t size, bool in_query) {
    size_t stem = size - strlen("key");
    bool is_variable = stem && starts_with(name + stem - 1, "_KEY");
    while (stem && strchr("_-", name[stem - 1]))
        stem--;
    return is_variable || (in_query && !stem) ||
           name_ends_with_any(name, stem, STRINGS("api", "secret", "access", "private", "auth", "license"));
}

static SecretSpan by_shape(const char *at) {
    Strings prefixes = STRINGS("hf_", "ghp_", "gho_", "ghs_", "github_pat_", "xoxb-", "AKIA");
    EACH (prefix, prefixes)
        if (*at == **prefix && starts_with(at, *prefix) && word_size(at + strlen(*prefix), "-") >= 16)
            return (SecretSpan){0, word_size(at, "_-")};
    if (starts_with(at, "eyJ") && starts_with(at + word_size(at, "_-"), ".eyJ"))
        return (SecretSpan){0, word_size(at, "_-.")};
    if (starts_with(at, "sk-") && word_size(at + strlen("sk-"), "_-") >= 16)
        return (SecretSpan){0, word_size(at, "_-")};
    if (starts_with(at, "vnc:") && (at[4] == '/' || at[4] == '\\'))
        return (SecretSpan){0, strcspn(at, " \"'\n")};
    if (starts_with(at, "Bearer ") && word_size(at + strlen("Bearer "), "._~+/=-") >= 8)
        return (SecretSpan){strlen("Bearer "), word_size(at + strlen("Bearer "), "._~+/=-")};
    size_t scheme = word_size(at, "");
    size_t login = starts_with(at + scheme, "://") ? word_size(at + scheme + 3, ":._%~!$&*+=-#^") : 0;
    return (SecretSpan){scheme + 3, login && at[scheme + 3 + login] == '@' ? login : 0};
}

// Skips a quote if there is one. It may have a backslash before it, as in JSON that is nested in a JSON
// string.
static const char *past_quote(const char *at) {
    const char *quote = at + (*at == '\\');
    return *quote == '"' || *quote == '\'' ? quote + 1 : at;
}

// Returns the span of the secret that starts at `value`, as an offset from `name`. It is empty if the value
// is no secret.
static SecretSpan value_at(const char *name, const char *value, bool in_query) {
    const char *inner = past_quote(value);
    const char *ends = inner == value     ? (in_query ? " \t\n\"'\\&,;)]}" : " \t\n\"'\\,;)]}")
                       : inner[-1] == '"' ? "\"\\\n"
                                          : "'\\\n";
    // A secret that was removed already starts with '<', and so does a model's own token, such as </s>.
    if (*inner == '<' || *inner == '{' || *inner == '[')
        return (SecretSpan){0};
    size_t size = strcspn(inner, ends);
    bool is_switch = (size == 4 && (starts_with(inner, "true") || starts_with(inner, "null") ||
                                    starts_with(inner, "None"))) ||
                     (size == 5 && starts_with(inner, "false"));
    return (SecretSpan){(size_t)(inner - name), is_switch ? 0 : size};
}

// Matches a Cookie header, or "Authorization: Bearer SECRET" as a header or in JSON.
static SecretSpan by_header(const char *at, size_t size) {
    const char *rest = past_quote(at + size);
    if (name_ends_with(at, size, "cookie") && starts_with(at + size, ": ") && at[size + 2] != '<')
        return (SecretSpan){size + 2, strcspn(at + size + 2, "\"'\n")};
    if (!name_ends_with(at, size, "authorization") || (*rest != ':' && *rest != '='))
        return (SecretSpan){0};
    rest = past_quote(rest + 1 + strspn(rest + 1, " "));
    size_t scheme = word_size(rest, "");
    bool has_scheme =
        rest[scheme] == ' ' && name_ends_with_any(rest, scheme, STRINGS("bearer", "basic", "token"));
    return value_at(at, has_scheme ? rest + scheme + strspn(rest + scheme, " ") : rest, false);
}

// Whether the next JSON key is "logprob" or "bytes". The "token" before it is then a model's token, not a
// secret.
static bool has_probability(const char *rest) {
    rest += strspn(rest, "\\\"");
    rest += strspn(rest, ", ");
    return starts_with(rest, "\"logprob\"") || starts_with(rest, "\"bytes\"");
}

// Matches NAME=SECRET, "NAME": "SECRET", NAME: SECRET and --NAME SECRET.
static SecretSpan by_name(const char *text, const char *at, size_t size) {
    bool in_query = at > text && (at[-1] == '?' || at[-1] == '&'), is_flag = starts_with(at, "--");
    if (!is_named(at, size, false, AS_LAST_WORD) ||
        (name_ends_with(at, size, "key") && !is_secret_key(at, size, in_query)))
        return (SecretSpan){0};
    const char *sign = past_quote(at + size), *value;
    bool is_token = name_ends_with(at, size, "token"), is_quoted = sign != at + size;
    // llama.cpp logs lines such as "EOS token = 2" and "control token: 1".
    bool is_plain_word = is_token && size == strlen("token") && !is_quoted;
    sign += is_plain_word ? 0 : strspn(sign, " ");
    if (*sign == '=' || (*sign == ':' && !is_plain_word))
        value = sign + 1 + (*sign == ':' || sign[-1] == ' ' ? strspn(sign + 1, " ") : 0);
    else if (is_flag && sign[-1] == ' ' && *sign != '-')
        value = sign;
    else
        return (SecretSpan){0};
    SecretSpan found = value_at(at, value, in_query);
    if (is_token && is_quoted && has_probability(at + found.skipped + found.size))
        return (SecretSpan){0};
    // A figure such as ms_per_token=12.5 stays, and so does a number in JSON.
    bool is_number = found.size == strspn(at + found.skipped, "0123456789.-+eE");
    bool may_be_figure = (is_token && !in_query && islower((unsigned char)at[size - 1])) ||
                         (is_quoted && past_quote(value) == value);
    return is_number && may_be_figure ? (SecretSpan){0} : found;
}

SecretSpan secret_at(const char *text, const char *at) {
    size_t size = word_size(at, "_-");
    SecretSpan found = by_shape(at);
    if (!found.size)
        found = by_header(at, size);
    return found.size ? found : by_name(text, at, size);
}
