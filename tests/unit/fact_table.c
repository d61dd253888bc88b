// Prints what each process of a folder owes: its id, kind and arm, the fact, the duty, and the reason for
// that.
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "judge/judge.h"
#include "judge/process_facts.h"

#include <stdio.h>

int main(int argc, char **argv) {
    static const char *const duties[] = {
        [EXEMPT] = "exempt", [MAY_BE_UNSAID] = "may be unsaid", [MUST_BE_PROVEN] = "proven"};
    Arena a = {0};
    Contents contents;
    Record record;
    Error err = {0, "usage: fact_table FOLDER"};
    if (argc != 2 || !contents_load(&a, argv[1], &contents, &err) ||
        !record_read(&a, &contents, &record, &(Strings){0}, &err)) {
        inform("%s", err.message);
        arena_free(&a);
        return 1;
    }
    Judgement j = judge(&a, &record);
    Runs all = all_processes(&j);
    EACH (seen, all)
        for (ProcessFact fact = 0; fact < PROCESS_FACT_COUNT; fact++) {
            const Process *process = (*seen)->process;
            const char *why;
            Duty duty = fact_duty(&j, *seen, fact, &why);
            printf("%s\t%s\t%s\t%s\t%s\t%s\n", process->id, kind_names[process->kind], process->arm,
                   process_fact_names[fact], duties[duty], why);
        }
    arena_free(&a);
    return 0;
}
