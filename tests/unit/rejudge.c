// Prints the judge's results.json for a folder, whatever its sums and derived files say.
#include "base/json_write.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "judge/judge.h"
#include "report/json.h"

#include <stdio.h>

int main(int argc, char **argv) {
    Arena a = {0};
    Contents contents;
    Record record;
    Error err = {0, "usage: rejudge FOLDER"};
    bool ok = argc == 2 && contents_load(&a, argv[1], &contents, &err) &&
              record_read(&a, &contents, &record, &(Strings){0}, &err);
    if (ok) {
        Judgement j = judge(&a, &record);
        fputs(json_print(&a, results_json(&j)), stdout);
    } else {
        inform("%s", err.message);
    }
    arena_free(&a);
    return !ok;
}
