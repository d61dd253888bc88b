// `doctor`: makes a run's preflight checks, but goes on after a failure so as to report every problem.
#include "collect/doctor.h"
#include "base/json_write.h"
#include "base/shell.h"
#include "base/stop.h"
#include "commands/output.h"
#include "commands/output_file.h"
#include "report/advice.h"
#include "report/wording.h"

static bool save_readings(const Run *run, const Document *doc, const char *path, Error *err) {
    Redactor redactor = {.arena = doc->arena};
    redactor_know_machines(&redactor, run->staging.machines);
    redactor_spare(&redactor, &run->record);
    inform("Saving the raw readings to %s; read it before you share it", path);
    return write_output_file(doc->arena, path, redact(&redactor, advice_with_readings(&run->preflight, doc)),
                             REPLACE, err);
}

int command_doctor(Arena *a, const Options *options, Error *err) {
    const Request *request = &options->request;
    Cache cache = {.read_only = true, .rehash = request->rehash};
    Machines machines = {.arena = a, .request = request, .cache = &cache};
    const char *usual = request->guest ? "tinyllama" : "rehearsal";
    const char *what = options->arguments.count ? options->arguments.at[0]
                       : options->command.count ? NULL
                                                : usual;
    if (!cache_find(a, &cache, err))
        return COMMAND_FAILED;
    Run *run = run_new(&machines, what, options->command);
    if (!run_load(run, err))
        return COMMAND_FAILED;
    catch_stop_signals();
    bool examined = doctor_examine(run, describe, err);
    machines_close(&machines);
    if (!examined)
        return COMMAND_FAILED;

    Json *named = new_object(a);
    put_text(named, "what", what);
    put_text(named, "--serve", request->serve);
    put_strings(named, "words", options->command);
    Document doc = advice_document(&run->preflight, shell_line(a, request_words(a, named, "")),
                                   record_guest(&run->record));
    if (options->save && !save_readings(run, &doc, options->save, err))
        return COMMAND_FAILED;
    print_document(options, &doc);
    return advice_failures(&run->preflight) ? STATUS_SYSTEM : STATUS_OK;
}
