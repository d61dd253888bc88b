// metalproof. docs/internals/architecture.md is the map; cli/tables.c lists what the program can do.
#include "cli/cli.h"

int main(int argc, char **argv) {
    return cli_main(argc, argv);
}
