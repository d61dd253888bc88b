// launch PROGRAM ARGUMENT...
// A program of our own, which takes the shim where a system program would not. Like Homebrew's python3, it
// only starts another.
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc > 1)
        execvp(argv[1], argv + 1);
    perror("launch");
    return 127;
}
