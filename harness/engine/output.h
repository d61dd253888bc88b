// What a benchmark printed, and what an engine makes of it. Results belong to the arena.
#pragma once

#include "base/text.h"
#include "engine/logs.h"
#include "engine/metal_log.h"

typedef struct {
    const char *workload, *unit;
    Numbers samples;
    Pairs settings; // what must be equal wherever this workload ran; never a path
} Row;

// One thing that the work produced, such as a reply or a file.
typedef struct {
    const char *name;    // as a sentence would name it, and alike in every arm
    const char *text;    // NULL where only the hash is kept
    const char *sha256;  // of its raw bytes; NULL where the text is all of it
    const char *request; // by which a server can be asked for its probabilities; or NULL
    bool may_race;       // it was computed beside other requests, so a later token may differ
} Result;
typedef LIST(Result) Results;

// A file that a command left in HOME, in TMPDIR or in a cache. It is a result if the reference repeats it.
typedef struct {
    const char *name, *sha256;
    bool has_data;
} Leftover;

// A token that a server could have chosen.
typedef struct {
    const char *text;
    double log_probability;
} Choice;

typedef struct {
    Choice chosen;
    LIST(Choice) likeliest;
} TokenLogprobs;

// A reply with the probabilities behind it. It has no tokens if the server gave none.
typedef struct {
    const char *request, *text;
    LIST(TokenLogprobs) tokens;
    double prompt_tokens; // NAN if the server did not say
} Logprobs;

// Asks for the logprobs of so many tokens.
typedef struct {
    const char *request;
    int tokens;
} Question;
typedef LIST(Question) Questions;

typedef struct {
    const char *problem; // why this is not the whole, sound output that was asked for; or NULL
    LIST(Row) rows;
    const char *chip, *model, *build; // NULL where the engine does not say
    const char *model_label;
    int build_number;  // 0 where the engine does not say
    bool inconsistent; // the output was understood, but its own figures disagree
    Results results;   // where the plan compares those
    LIST(Leftover) leftovers;
    bool is_empty;            // a command printed nothing, and none of its results holds data
    bool has_nightly_results; // a history tells of any change in them
    bool has_real_home;       // which the guest's arms share
    LIST(Logprobs) logprobs;  // of a process that was asked for those
    const char *blank;        // what is empty, if the results prove nothing for that reason; or NULL
    const char *unrecorded;   // why the results are not all on record; or NULL
    const char *unpinned;     // an input that the arms were not given alike; or NULL
    int context;              // the tokens that the longest result rests on; 0 if it counts none
    bool context_unknown;     // the program chose its own size of context, and did not log it
    int threads;              // the most that any row used; 0 where the engine does not say
    int most_threads;         // that the plan would use, given the cores; 0 if it sets no such limit
    GpuClaim gpu;
} Output;

// What a process printed. Strings are borrowed.
typedef struct {
    const char *out, *err; // err is NULL for an import without one
    const char *written;   // the hashes of its stdout and files, if its engine lists them; or NULL
    double seconds;
    int group;               // negative for an import, whose rows name themselves
    int samples;             // asked for; 0 when unknown
    bool counts_first_token; // see Record
} RawOutput;

// Keeps the first problem.
PRINTF(3, 4) void output_problem(Arena *a, Output *output, const char *format, ...);
// Whether the text, which may be NULL, has nothing but white space.
bool is_blank(const char *text);
// Splits a file made with 2>&1 into its JSON and its log.
void split_mixed_output(Arena *a, const char *text, const char **json, const char **log);
