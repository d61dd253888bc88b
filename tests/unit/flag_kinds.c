// Prints the effect and the value of each of llama.cpp's flags, by the table: flag_kinds FLAG...
#include "engines/llama/flags.h"

#include <stdio.h>

int main(int argc, char **argv) {
    static const char *const effects[] = {[UNCHECKED] = "unchecked",
                                          [HARMLESS] = "harmless",
                                          [IN_A_MODE] = "mode",
                                          [REPEATED] = "repeated",
                                          [REFUSED] = "refused"};
    static const char *const values[] = {
        [NO_VALUE] = "none", [TAKES_VALUE] = "value", [MAY_TAKE_VALUE] = "either"};
    for (int i = 1; i < argc; i++) {
        int rows = 0;
        for (const LlamaFlag *row = llama_flags; row->spellings; row++)
            rows += among(argv[i], row->spellings);
        printf("%d %s %s\n", rows, effects[llama_flag(argv[i])->effect], values[llama_flag(argv[i])->value]);
    }
    return 0;
}
