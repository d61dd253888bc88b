// The layout, in the machine's byte order: a header, the tokens of every chunk, then a row for each
// scored position. A row is a scale and an offset, and for each token of the vocabulary a 16-bit
// step; its log-probability is offset + scale * step.
#include "outputs/logits/io/file.h"

#include "base/file.h"
#include "base/sha256.h"

#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_VOCABULARY = 1 << 22 };
// llama.cpp stores nothing below this log-probability, and leaves such tokens out of a divergence.
static const double least_stored = -16;

typedef struct {
    char magic[8];
    int32_t context, vocabulary, chunks;
} Header;

typedef struct {
    FILE *stream;
    Header header;
    int32_t *tokens;
    struct {
        float scale, offset;
    } row;
    uint16_t *steps;
} Reader;

// A row holds an even number of steps.
static size_t steps_in_row(int32_t vocabulary) {
    return (size_t)vocabulary + (size_t)vocabulary % 2;
}

static void close_stream(void *stream) {
    fclose(stream);
}

// Opens the file and reads its header and tokens. Returns false if it is not a file of logits. The arena owns
// the stream.
static bool open_reader(Arena *a, LogitsFile file, Reader *r) {
    *r = (Reader){.stream = fopen(file.path, "rb")};
    if (!r->stream)
        return false;
    arena_defer(a, close_stream, r->stream);
    Header *header = &r->header;
    if (fseek(r->stream, file.offset, SEEK_SET) != 0 || fread(header, sizeof *header, 1, r->stream) != 1)
        return false;
    if (memcmp(header->magic, "_logits_", sizeof header->magic) != 0 || header->vocabulary < 2 ||
        header->vocabulary > MAX_VOCABULARY || header->context < 4 || header->chunks < 1 ||
        (double)header->context * header->chunks > (double)MAX_CONTEXT)
        return false;
    size_t tokens = (size_t)header->context * (size_t)header->chunks;
    r->tokens = NEW(a, int32_t, tokens);
    r->steps = NEW(a, uint16_t, steps_in_row(header->vocabulary));
    return fread(r->tokens, sizeof *r->tokens, tokens, r->stream) == tokens;
}

static bool next_row(Reader *r) {
    size_t steps = steps_in_row(r->header.vocabulary);
    if (fread(&r->row, sizeof r->row, 1, r->stream) != 1)
        return false;
    return fread(r->steps, sizeof *r->steps, steps, r->stream) == steps;
}

static double log_probability(const Reader *r, int32_t token) {
    return (double)r->row.offset + (double)r->row.scale * r->steps[token];
}

static double perplexity(Reader *r) {
    int context = r->header.context, positions = 0;
    double surprise = 0;
    for (int chunk = 0; chunk < r->header.chunks; chunk++)
        for (int at = context / 2; at < context - 1; at++, positions++) {
            int32_t next = r->tokens[chunk * context + at + 1];
            if (!next_row(r) || next < 0 || next >= r->header.vocabulary)
                return NAN;
            surprise -= log_probability(r, next);
        }
    double result = exp(surprise / positions);
    return isfinite(surprise + result) ? result : NAN;
}

bool logits_read(Arena *a, LogitsFile file, const ScoreMode *mode, Logits *logits, Error *err) {
    *logits =
        (Logits){.size = file_size(file.path) - (double)file.offset, .vocabulary = NAN, .perplexity = NAN};
    int fd = open(file.path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true;
    lseek(fd, file.offset, SEEK_SET);
    bool hashed = sha256_descriptor(a, fd, file.path, &logits->sha256, err);
    close(fd);

    Arena scratch = {0};
    Reader r;
    if (open_reader(&scratch, file, &r) && r.header.context == mode->context &&
        r.header.chunks == mode->chunks) {
        logits->vocabulary = r.header.vocabulary;
        logits->perplexity = perplexity(&r);
    }
    arena_free(&scratch);
    return hashed;
}

static double row_divergence(const Reader *base, const Reader *other) {
    double sum = 0;
    for (int32_t token = 0; token < base->header.vocabulary; token++) {
        double expected = log_probability(base, token);
        if (expected > least_stored && base->steps[token] > 0)
            sum += exp(expected) * (expected - log_probability(other, token));
    }
    return sum;
}

static double mean_log_probability(const Reader *r) {
    double sum = 0;
    for (int32_t token = 0; token < r->header.vocabulary; token++)
        sum += log_probability(r, token);
    return sum / r->header.vocabulary;
}

// For the current position, adds the squared difference between the two files' log-probabilities of each
// token to squares[token]. Returns the variance of the base file's log-probabilities. Each file's mean is
// subtracted first.
static double add_squares(const Reader *base, const Reader *other, double *squares) {
    double centre = mean_log_probability(base), others = mean_log_probability(other), own = 0;
    for (int32_t token = 0; token < base->header.vocabulary; token++) {
        double value = log_probability(base, token) - centre,
               step = log_probability(other, token) - others - value;
        squares[token] += step * step;
        own += value * value;
    }
    return own / base->header.vocabulary;
}

static const Distance unknown_distance = {NAN, NAN};

static Distance measure(Arena *a, Reader *base, Reader *other) {
    const Header *header = &base->header;
    size_t tokens = (size_t)header->context * (size_t)header->chunks;
    if (memcmp(header, &other->header, sizeof *header) != 0 ||
        memcmp(base->tokens, other->tokens, tokens * sizeof *base->tokens) != 0)
        return unknown_distance;
    int positions = header->chunks * positions_in_chunk(header->context);
    double *squares = NEW(a, double, (size_t)header->vocabulary), sum = 0, own = 0, largest = 0;
    for (int i = 0; i < positions; i++) {
        if (!next_row(base) || !next_row(other))
            return unknown_distance;
        sum += row_divergence(base, other);
        own += add_squares(base, other, squares);
    }
    for (int32_t token = 0; token < header->vocabulary; token++)
        largest = fmax(largest, squares[token]);
    // Rounding to 16 bits can make a true divergence of zero slightly negative.
    return (Distance){.kld = fabs(sum / positions),
                      .error = own > 0 && !isnan(sum) ? sqrt(largest / own) : NAN};
}

Distance logits_distance(LogitsFile base, LogitsFile other) {
    Arena a = {0};
    Reader one, two;
    bool open = open_reader(&a, base, &one) && open_reader(&a, other, &two);
    Distance distance = open ? measure(&a, &one, &two) : unknown_distance;
    arena_free(&a);
    return distance;
}
