// What llama.cpp's flags mean to the harness. llama_flags.def is the table. Results belong to the arena.
#pragma once

#include "plan/plan.h"

// A value that may be left out is any next word that does not look like a flag.
typedef enum { NO_VALUE, TAKES_VALUE, MAY_TAKE_VALUE } FlagValue;

typedef enum {
    UNCHECKED, // it is passed on, and the output can't be certified
    HARMLESS,  // it leaves the model's arithmetic alone
    IN_A_MODE,
    REPEATED, // the scorer gets it just as it is
    REFUSED,
} FlagEffect;

typedef enum {
    USES_CPU = 1 << 0,      // unless its value is 0. Each use adds to the earlier ones
    NAMES_DEVICE = 1 << 1,  // and "none" is the CPU
    COUNTS_LAYERS = 1 << 2, // that go to the GPU
    COUNTS_THREADS = 1 << 3,
    NAMES_NO_FILE = 1 << 4, // even if some file has the name of its value
    READS_FOLDER = 1 << 5,
    WRITES_FOLDER = 1 << 6,
    BENCH_CERTIFIES = 1 << 7, // a llama-bench plan that has it can certify
    BENCH_PASSES_ON = 1 << 8, // such a plan gives it to the server that --serve asks for
    SHARED = BENCH_CERTIFIES | BENCH_PASSES_ON,
} FlagTrait;

typedef struct {
    const char *spellings;
    FlagValue value;
    FlagEffect effect;
    unsigned traits;
    const char *field;   // in which llama-bench reports its value; or NULL
    const char *refusal; // why it is REFUSED
} LlamaFlag;

// Ends with a row that has no spellings.
extern const LlamaFlag llama_flags[];

// An unknown spelling gets that last row, which is UNCHECKED.
const LlamaFlag *llama_flag(const char *spelling);
// The last of `flags` that is in the row of `name`, as llama.cpp takes a flag that is given twice; or NULL.
const Pair *llama_last_flag(Pairs flags, const char *name);
// Its value, or NULL.
const char *llama_flag_value(Pairs flags, const char *name);

// The line of a help text that describes `flag`, or NULL.
const char *help_line(Arena *a, const char *help, const char *flag);
// Asks a program with that help text to log its device and its offloaded layers, which newer builds hide.
void add_log_level(Arena *a, const char *help, Strings *argv);
// "on", "off" or "auto", however it was spelt.
const char *switch_word(const char *value);
