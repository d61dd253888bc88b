// A benchmark's raw output, and the form into which an engine parses it. Returned values belong to the arena.
#pragma once

#include "base/text.h"
#include "engine/logs.h"
#include "engine/metal_log.h"

typedef struct {
    const char *workload, *unit;
    Numbers samples;
    Pairs settings; // must be equal in every trial of this workload; never holds a path
} Row;

// One thing that the work produced, such as a reply or a file.
typedef struct {
    const char *name;    // worded to fit into a sentence, and the same in every arm
    const char *text;    // NULL where only the hash is kept
    const char *sha256;  // the hash of its raw bytes; NULL if `text` holds the whole result
    const char *request; // names the request, so that a server can be asked for its logprobs; or NULL
    bool may_race;       // it was batched with other requests, so its tokens may vary from run to run
} Result;
typedef LIST(Result) Results;

// A file that a command left in HOME, in TMPDIR or in a cache. It is compared as a result only if every run
// in the reference arm left the same file.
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

// Asks a server for the logprobs of the first `tokens` tokens of its reply to a request.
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
    Results results;   // filled in if the plan compares results
    LIST(Leftover) leftovers;
    bool is_empty;            // a command printed nothing, and none of its results holds data
    bool has_nightly_results; // a history reports when the results change from one night to the next
    bool has_real_home;       // the command used the real HOME, which stock and unlocked share
    LIST(Logprobs) logprobs;  // filled in if the process was asked for logprobs
    const char *blank;        // names a result that is too empty to prove anything; or NULL
    const char *unrecorded;   // why the results are not all on record; or NULL
    const char *unpinned;     // an input that may not be the same in every arm; or NULL
    int context;              // prompt and reply tokens of the longest result; 0 if not counted
    bool context_unknown;     // the program chose its own size of context, and did not log it
    int threads;              // the most threads that any row used; 0 if the engine does not say
    int most_threads;         // the threads that the plan uses if there are enough cores; 0 if it sets none
    GpuClaim gpu;
} Output;

// What a process printed. Strings are borrowed.
typedef struct {
    const char *out, *err; // err is NULL for an import without one
    const char *written;   // the hashes of its stdout and files, if its engine lists them; or NULL
    double seconds;
    int group;               // negative for an import, whose rows are named by their contents
    int samples;             // how many were asked for; 0 when unknown
    bool counts_first_token; // a server's generation rate includes the first token; copied from the Record
} RawOutput;

// Sets output->problem, unless it is already set.
PRINTF(3, 4) void output_problem(Arena *a, Output *output, const char *format, ...);
// Whether the text, which may be NULL, has nothing but white space.
bool is_blank(const char *text);
// Splits a file made with 2>&1 into its JSON and its log.
void split_mixed_output(Arena *a, const char *text, const char **json, const char **log);
