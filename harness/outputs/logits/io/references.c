#include "outputs/logits/io/references.h"

#include "base/child.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/withheld.h"
#include "engine/metal_log.h"

#include <math.h>
#include <sys/stat.h>
#include <sys/time.h>

// The cache holds this many files of logits, which is enough for every built-in plan on one build. The
// largest are about 130 MB each.
enum { MAX_REFERENCES = 12 };

const char *reference_key(Arena *a, const Record *record, const Machine *machine, const Process *process,
                          const char *text) {
    Buffer facts = {.arena = a};
    EACH (pin, record->pins)
        if (equal(pin->machine, machine->name) && !among(pin->what, "shim probe"))
            buffer_addf(&facts, "%s\n", pin->start);
    buffer_addf(&facts, "%s\n%s\n%s\n", or_else(machine->chip, ""), or_else(machine_system(a, machine), ""),
                join(a, process->env, "\n"));
    // Absolute paths are left out of the key, since they change from run to run. The files that they name are
    // covered by the hashes above.
    EACH (word, process->argv)
        if (**word != '/')
            buffer_addf(&facts, "%s\n", *word);
    // The loop above also skips an argument such as /FILE:SCALE, whose SCALE matters. The plan's command has
    // the same arguments with placeholders for the paths, so it is added too.
    EACH (word, record->plan.command)
        buffer_addf(&facts, "%s\n", *word);
    buffer_add(&facts, text);
    return sha256(a, buffer_bytes(&facts));
}

static const char *entry_path(Arena *a, const Cache *cache, const char *key, const char *name) {
    return format(a, "%s/references/%.32s/%s", cache->folder, key, name);
}

bool reference_recall(Arena *a, const Cache *cache, const char *key, const ScoreMode *mode, Process *process,
                      LogitsFile *file) {
    const char *note = entry_path(a, cache, key, "process.json"), *text = read_text_or(a, note, 8 * MIB, "");
    const Json *kept = json_next(a, &text);
    double offset = member_number(kept, "offset");
    if (cache->rehash || !(offset >= 0 && offset < 1e9) || !member_text(kept, "out") ||
        !member_text(kept, "err") || metal_log_read(a, member_text(kept, "err")).settings_file)
        return false;
    *file = (LogitsFile){.path = entry_path(a, cache, key, "logits"), .offset = (long)offset};
    Error ignored;
    if (!logits_read(a, *file, mode, &process->logits, &ignored) || !process->logits.sha256 ||
        !equal(process->logits.sha256, member_text(kept, "sha256")))
        return false;
    utimes(note, NULL);
    process->cached = true;
    process->out = member_text(kept, "out");
    process->err = member_text(kept, "err");
    process->started = process->cpu_seconds = process->slept_seconds = NAN;
    return true;
}

static void evict_oldest(Arena *a, const Cache *cache) {
    const char *folder = path_join(a, cache->folder, "references"), *oldest = NULL;
    Strings names = names_in(a, folder);
    time_t least = 0;
    EACH (name, names) {
        struct stat info = {0};
        stat(entry_path(a, cache, *name, "process.json"), &info);
        if (!oldest || info.st_mtime < least) {
            oldest = *name;
            least = info.st_mtime;
        }
    }
    if (oldest && names.count >= MAX_REFERENCES)
        remove_tree(path_join(a, folder, oldest));
}

void reference_keep(Arena *a, const Cache *cache, const char *key, const Process *process, LogitsFile file) {
    const char *logits = entry_path(a, cache, key, "logits"), *folder = parent_of(a, logits);
    Error ignored; // the cache is only a short cut
    Child cp;
    evict_oldest(a, cache);
    if (!make_folders(folder, &ignored))
        return;
    if (!child_run(a, &(Command){.argv = STRINGS("/bin/cp", file.path, logits)}, NULL, &cp, &ignored) ||
        cp.exit != 0) {
        remove_tree(folder);
        return;
    }
    Json *kept = new_object(a);
    put_text(kept, "sha256", process->logits.sha256);
    put_number(kept, "offset", (double)file.offset);
    put_text(kept, "out", without_withheld(a, process->out));
    put_text(kept, "err", without_withheld(a, process->err));
    write_file(entry_path(a, cache, key, "process.json"), bytes_of(json_print(a, kept)), &ignored);
}
