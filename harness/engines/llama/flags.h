// What llama.cpp's flags mean to the harness. The table is in flags.def. Returned values belong to the arena.
#pragma once

#include "plan/plan.h"

// With MAY_TAKE_VALUE, the next word is the flag's value unless it looks like a flag itself.
typedef enum { NO_VALUE, TAKES_VALUE, MAY_TAKE_VALUE } FlagValue;

typedef enum {
    UNCHECKED, // it is passed on, and the output can't be certified
    HARMLESS,  // it leaves the model's arithmetic alone
    IN_A_MODE, // the output check scores a mode with the same setting
    REPEATED,  // it changes the logits, so it is passed to the scorer unchanged
    REFUSED,
} FlagEffect;

typedef enum {
    // The flag leaves work on the CPU, unless its value is 0. If it is given several times, every use counts.
    USES_CPU = 1 << 0,
    NAMES_DEVICE = 1 << 1,  // its value is a device, where "none" means the CPU
    COUNTS_LAYERS = 1 << 2, // its value is the number of layers that go to the GPU
    COUNTS_THREADS = 1 << 3,
    NAMES_NO_FILE = 1 << 4, // its value is never a path, even if a file has that name
    READS_FOLDER = 1 << 5,
    WRITES_FOLDER = 1 << 6,
    BENCH_CERTIFIES = 1 << 7, // a llama-bench plan with this flag can still be certified
    BENCH_PASSES_ON = 1 << 8, // a llama-bench plan passes it on to the server that --serve starts
    SHARED = BENCH_CERTIFIES | BENCH_PASSES_ON,
} FlagTrait;

typedef struct {
    const char *spellings;
    FlagValue value;
    FlagEffect effect;
    unsigned traits;
    const char *field;   // the JSON field in which llama-bench reports the flag's value, or NULL
    const char *refusal; // why it is REFUSED
} LlamaFlag;

// Ends with a row that has no spellings.
extern const LlamaFlag llama_flags[];

// An unknown spelling gets that last row, which is UNCHECKED.
const LlamaFlag *llama_flag(const char *spelling);
// Returns the last of `flags` that is any spelling of `name`, or NULL. When a flag is given twice, llama.cpp
// uses the last.
const Pair *llama_last_flag(Pairs flags, const char *name);
// The value of the flag that llama_last_flag finds, or NULL.
const char *llama_flag_value(Pairs flags, const char *name);

// The line of a help text that describes `flag`, or NULL.
const char *help_line(Arena *a, const char *help, const char *flag);
// Adds `-lv 4` if the help text offers that level. Newer builds log their device and offloaded layers only
// then.
void add_log_level(Arena *a, const char *help, Strings *argv);
// Normalises a value such as "1" or "disabled" to "on", "off" or "auto". Returns any other value unchanged.
const char *switch_word(const char *value);
