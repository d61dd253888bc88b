// Copies of a bundle, each sealed a day after the last: redate BUNDLE FOLDER COUNT [FIRST-DAY]
#include "verify/seal.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    Error err = {0, "usage: redate BUNDLE FOLDER COUNT"};
    bool ok = argc == 4 || argc == 5;
    long first = argc == 5 ? strtol(argv[4], NULL, 10) : 0;
    for (long day = 0; ok && day < strtol(argv[3], NULL, 10); day++) {
        Arena a = {0};
        Bundle original, dated;
        ok = bundle_open(&a, argv[1], &original, &err);
        original.record.began += 86400 * (double)(first + day);
        ok = ok && bundle_make(&a, &(Redactor){.arena = &a}, &original.record, &dated, &err) &&
             bundle_seal(&a, &dated, format(&a, "%s/%04ld", argv[2], day), &err);
        arena_free(&a);
    }
    if (!ok)
        inform("%s", err.message);
    return !ok;
}
