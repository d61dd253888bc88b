#include "outputs/logprobs/first_difference.h"

#include <math.h>
#include <string.h>

// Two tokens are a near tie if their log-probabilities are at most this far apart.
// docs/internals/measurements.md shows how far measured gaps lie from this limit.
static const double near_tie = 0.5;

size_t shared_bytes(const char *one, const char *other) {
    size_t size = 0;
    while (one[size] && one[size] == other[size])
        size++;
    return size;
}

typedef struct {
    size_t token; // an index into the reference's tokens
    // The difference in log-probability between that token and the alternative that the text has instead.
    // INFINITY if the text has none of the likeliest alternatives.
    double gap;
} FirstDifference;

// Finds the token at which `text` diverges from the reference's reply. That token may lie before the first
// byte that differs, since `text` may have a longer token that begins with the same bytes.
static FirstDifference find_first_difference(const Logprobs *reference, const char *text) {
    size_t shared = shared_bytes(reference->text, text), at = 0;
    FirstDifference found = {.gap = INFINITY};
    EACH (token, reference->tokens) {
        const char *chosen = token->chosen.text;
        if (at > shared || !starts_with(reference->text + at, chosen))
            continue; // a mark such as <think> is not printed
        bool is_left = at + strlen(chosen) > shared;
        EACH (rival, token->likeliest) {
            bool is_taken = text[at] ? *rival->text && starts_with(text + at, rival->text) : is_left;
            double gap = token->chosen.log_probability - rival->log_probability;
            if (is_taken && !equal(rival->text, chosen) && (is_left || at + strlen(rival->text) > shared) &&
                gap < found.gap)
                found = (FirstDifference){(size_t)(token - reference->tokens.at), gap};
        }
        at += strlen(chosen);
    }
    return found;
}

static double log_probability_in(const TokenLogprobs *token, const char *text) {
    if (equal(token->chosen.text, text))
        return token->chosen.log_probability;
    EACH (rival, token->likeliest)
        if (equal(rival->text, text))
            return rival->log_probability;
    return -INFINITY;
}

// The largest difference in log-probability over the tokens up to index `last`. It stops once the replies
// choose different tokens, since later ones have different contexts.
static double drift_until(const Logprobs *reference, const Logprobs *others, size_t last) {
    double drift = NAN;
    for (size_t i = 0; i <= last && i < others->tokens.count; i++) {
        const TokenLogprobs *own = &reference->tokens.at[i], *other = &others->tokens.at[i];
        // A token that came from a draft model has no probabilities.
        if (own->likeliest.count && other->likeliest.count)
            drift =
                fmax(drift, fabs(own->chosen.log_probability - log_probability_in(other, own->chosen.text)));
        if (!equal(own->chosen.text, other->chosen.text))
            break;
    }
    return drift;
}

double logprobs_drift(const Logprobs *reference, const Logprobs *others) {
    return reference->tokens.count ? drift_until(reference, others, reference->tokens.count - 1) : NAN;
}

const Finding *why_logprobs_differ(Arena *a, const Logprobs *reference, const Logprobs *others,
                                   double most_drift) {
    double drift = logprobs_drift(reference, others);
    if (reference->tokens.count && !others->tokens.count)
        return FINDING(a, NO_PROBABILITIES);
    return drift > most_drift ? FINDING(a, PROBABILITIES_DRIFT, .numbers = {drift, most_drift}) : NULL;
}

const Finding *why_not_rounding(Arena *a, const Logprobs *reference, const Logprobs *others,
                                const char *expected, const char *got, double most_drift) {
    if (!reference->tokens.count || (others && !others->tokens.count))
        return FINDING(a, NO_PROBABILITIES);
    // The reference's logprobs come from a separate run, in which it may have given the reply `got` instead
    // of `expected`. In that case `expected` is the text that diverges from them.
    FirstDifference difference =
        find_first_difference(reference, starts_with(got, reference->text) ? expected : got);
    if (isinf(difference.gap))
        return FINDING(a, TOKEN_IS_UNLIKELY);
    if (difference.gap > near_tie)
        return FINDING(a, NO_NEAR_TIE, .numbers = {difference.gap, near_tie});
    double drift = others ? drift_until(reference, others, difference.token) : 0;
    if (isnan(drift))
        return FINDING(a, NO_PROBABILITIES);
    return drift > most_drift ? FINDING(a, PROBABILITIES_DRIFT, .numbers = {drift, most_drift}) : NULL;
}

bool logprobs_stop_short(const Logprobs *reference, const char *expected, const char *got) {
    size_t followed = shared_bytes(reference->text, got);
    return reference->text[followed] && followed < shared_bytes(expected, got);
}
