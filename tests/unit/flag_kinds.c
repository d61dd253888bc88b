// Prints what the harness makes of each of llama-server's flags: flag_kinds FLAG...
#include "engine/server_arguments.h"

#include <stdio.h>

int main(int argc, char **argv) {
    Arena a = {0};
    for (int i = 1; i < argc; i++) {
        Pairs flags = server_flags(&a, STRINGS(argv[i]));
        puts(server_flags_refusal(&a, flags)                   ? "refused"
             : server_flag_is_repeated(argv[i])                ? "repeated"
             : flags.count && server_flag_is_covered(flags.at) ? "covered"
                                                               : "unknown");
    }
    arena_free(&a);
    return 0;
}
