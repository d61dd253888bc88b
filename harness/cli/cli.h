// Runs the whole program, and returns its exit code.
#pragma once

int cli_main(int argc, char **argv);
