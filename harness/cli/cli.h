// The whole program, from its words to its exit code.
#pragma once

int cli_main(int argc, char **argv);
