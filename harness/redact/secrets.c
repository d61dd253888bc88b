#include "redact/secrets.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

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

// These are too short to count unless they are a word of their own, as in DB_PASS.
static bool name_ends_with_word(const char *name, size_t size, Strings words) {
    EACH (word, words) {
        size_t rest = size - strlen(*word);
        if (name_ends_with(name, size, *word) && (rest ? !is_alnum(name[rest - 1]) : !equal(*word, "pwd")))
            return true;
    }
    return false;
}

bool secret_is_named(const char *name, size_t size) {
    while (size > 1 && (is_digit(name[size - 1]) || name[size - 1] == '_'))
        size--;
    return name_ends_with_any(name, size,
                              STRINGS("token", "secret", "password", "passwd", "passphrase", "key",
                                      "api-keys", "api_keys", "key_base", "credentials", "cookie")) ||
           name_ends_with_word(name, size, STRINGS("pwd", "pat", "auth", "sig")) ||
           (size > 4 && (starts_with(name + size - 5, "_PASS") || starts_with(name + size - 5, "-pass")));
}

// In free text, "key" mostly means something else. It counts as API_KEY, apiKey or ?key= have it.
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

// Past a quote, which a JSON string inside another has escaped.
static const char *past_quote(const char *at) {
    const char *quote = at + (*at == '\\');
    return *quote == '"' || *quote == '\'' ? quote + 1 : at;
}

// The value that starts at `value`, which follows a name that starts at `name`.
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

// Authorization: Bearer SECRET, as a header or in JSON.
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

// Whether a JSON object goes on as that of a model's own token does.
static bool has_probability(const char *rest) {
    rest += strspn(rest, "\\\"");
    rest += strspn(rest, ", ");
    return starts_with(rest, "\"logprob\"") || starts_with(rest, "\"bytes\"");
}

// NAME=SECRET, "NAME": "SECRET", NAME: SECRET and --NAME SECRET.
static SecretSpan by_name(const char *text, const char *at, size_t size) {
    bool in_query = at > text && (at[-1] == '?' || at[-1] == '&'), is_flag = starts_with(at, "--");
    if (!secret_is_named(at, size) || (name_ends_with(at, size, "key") && !is_secret_key(at, size, in_query)))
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
