// `doctor`: a run's preflight, carried on past each miss. The cache is read-only, so nothing is
// downloaded, started or kept; the probe runs from a scratch folder that is removed afterwards.
#include "flow/bundles.h"

#include "base/clock.h"
#include "base/version.h"
#include "collect/collect.h"
#include "collect/preflight.h"
#include "collect/stage.h"

#include <math.h>
#include <string.h>

static void add_error(Session *s, const char *subject, const Error *err) {
    add_finding(s, BLOCKER, subject, NULL, "%s", err->message);
}

static const char *fetch_command(const Session *s, const char *name) {
    Strings words = STRINGS("metalproof", "models", "fetch", name, "--lock", s->request.lock);
    words.count -= s->request.lock ? 0 : 2;
    return shell_line(s->arena, words);
}

static void examine_conditions(Session *s, Site *site) {
    Arena *a = s->arena;
    const char *text;
    Error err;
    if (!gauge_ask(&site->gauge, &err) || !gauge_take(a, &site->gauge, &text, &err)) {
        add_error(s, site->name, &err);
        return;
    }
    PUSH(a, s->raw, (Pair){format(a, "reading of the %s", site->name), text});
    Reading reading = reading_unknown();
    reading.machine = site->name;
    site->os->read(site->os->condense(a, text, 0), &reading);
    bool passing;
    const char *trouble =
        s->record.plan.rehearsal ? NULL : unsettled(a, &s->record.plan.limits, &reading, &passing);
    if (trouble)
        add_finding(
            s, WARNING, format(a, "%s load", site->name),
            "stop other work and other VMs, and turn Low Power Mode off; until then rounds are discarded",
            "just now %s", trouble);
    const Site *guest = session_site(s, "guest");
    if (equal(site->name, "host") && guest && guest->os && reading.vms < 1 && !s->record.plan.rehearsal)
        add_finding(s, WARNING, "host", "name the Mac that runs the guest with --host",
                    "it runs no VM, so the run will be partial");
}

static void examine_site(Session *s, Site *site) {
    Arena *a = s->arena;
    VmState state = {.running = true};
    Error err;
    if (site->target.manager && !vm_inspect(&site->target, &state, &err)) {
        add_error(s, site->name, &err);
    } else if (!state.running) {
        add_finding(s, WARNING, site->name,
                    format(a, "%s run %s %s", site->target.manager->name, shell_quoted(a, site->target.vm),
                           site->target.manager->headless),
                    "%s is stopped, so it was not examined; `run` starts it", site->target.spec);
    } else if (!site_open(s, site, &err)) {
        site->os = NULL;
        add_error(s, site->name, &err);
    } else {
        inspect_site(s, site);
        examine_conditions(s, site);
    }
}

static void examine_room(Session *s, const char *subject, double needed, double free, const char *fix) {
    // The guest may hold its copy already, so only this machine's shortfall is certain.
    if (needed > free)
        add_finding(s, equal(subject, "disk") ? BLOCKER : WARNING, subject, fix,
                    "the model needs %s, and %s is free", human_size(s->arena, needed),
                    human_size(s->arena, free));
    else if (!isnan(needed + free))
        add_finding(s, FINE, subject, NULL, "%s free, for a model of %s", human_size(s->arena, free),
                    human_size(s->arena, needed));
}

static void examine_model(Session *s, const Pair *wanted) {
    Arena *a = s->arena;
    const ModelPin *pin;
    Model model;
    Error err;
    if (!lock_model(a, &s->lock, wanted->value, &pin, &err)) {
        add_error(s, wanted->key, &err);
        return;
    }
    const char *path = or_else(model_given(s, wanted->key), model_find(a, &s->cache, pin)),
               *disk = s->cache.folder;
    while (!is_folder(disk))
        disk = parent_of(a, disk);
    if (path && !model_check(a, &s->cache, pin, path, &model, &err))
        add_error(s, wanted->key, &err);
    else if (path || pin->generated)
        add_finding(s, FINE, wanted->key, NULL, "%s %s", pin->name,
                    path ? "is here, and matches the lock" : "is generated when needed");
    else
        add_finding(s, pin->repository ? WARNING : BLOCKER, wanted->key,
                    pin->repository ? fetch_command(s, pin->name) : "pass it with --model",
                    "%s is not here yet%s", pin->name, pin->repository ? "; `run` downloads it" : "");
    if (!path && !pin->generated)
        examine_room(s, "disk", model_size(pin), free_space(disk),
                     "make room, or point METALPROOF_CACHE at a larger disk");
    const Site *guest = session_site(s, "guest");
    if (guest && guest->os && !guest->target.local)
        examine_room(s, "guest disk", model_size(pin), guest->free_bytes,
                     "make room in the guest or enlarge its disk, unless it has its copy already");
}

static bool examine_llama(Session *s, const Site *here, const Site *site, const Arm *arm, Error *err) {
    const char *path = build_named_for(s, arm);
    const Site *holder = path || site->target.local ? site : here;
    Files files;
    Tools tools = {0};
    if (!path && !build_source(s, site->os, &path, err))
        return false;
    if (!s->request.llama && holder->target.local && !path_exists(path)) {
        add_finding(s, WARNING, format(s->arena, "%s build", site->name),
                    fetch_command(s, s->record.plan.build), "%s is not here yet; `run` downloads it",
                    s->record.plan.build);
        return true;
    }
    if (!build_list(s, &holder->target, path, &files, err) ||
        (holder != site && !build_can_move(s, site, files, err)))
        return false;
    build_tools(s, files, &tools);
    inspect_tools(s, site->name, &tools);
    size_t before = s->findings.count;
    if (!inspect_program(s, holder, site->name, tools.program, err) ||
        (holder == site && !build_ask_help(s, site, &tools, err)))
        return false;
    if (s->findings.count == before)
        add_finding(s, FINE, format(s->arena, "%s build", site->name), NULL, "%s starts", tools.program);
    return true;
}

static const char *install_commands(Session *s) {
    const BuildPin *pin;
    Error ignored;
    return format(s->arena,
                  "python3 -m venv " DRIVER_ENVIRONMENT
                  "    # Python 3.10 or later, from Homebrew or uv\n" DRIVER_ENVIRONMENT
                  "/bin/pip install %s",
                  build_pin(s, &pin, &ignored) && pin && pin->version ? pin->version : "the plan's packages");
}

static void examine_builds(Session *s, const Site *here) {
    const Plan *plan = &s->record.plan;
    BuildKind kind = engine_of(plan)->needs(plan).kind;
    Strings seen = {0};
    EACH (arm, plan->arms) {
        const Site *site = session_site(s, arm->machine);
        const char *subject = format(s->arena, "%s build", arm->llama ? arm->name : arm->machine), *path;
        Error err;
        if (has_string(seen, subject))
            continue;
        PUSH(s->arena, seen, subject);
        if (!site || !site->os) {
            if (kind == BUILD_DRIVER)
                add_finding(s, WARNING, subject, install_commands(s),
                            "not examined; the %s needs these commands, once", arm->machine);
        } else if (kind == BUILD_LLAMA_CPP) {
            if (!examine_llama(s, here, site, arm, &err))
                add_error(s, subject, &err);
        } else if (!find_executable(s, site, &path, &err) ||
                   !inspect_program(s, site, site->name, path, &err)) {
            add_finding(s, BLOCKER, subject, kind == BUILD_DRIVER ? install_commands(s) : NULL, "%s",
                        err.message);
        } else {
            add_finding(s, FINE, subject, kind == BUILD_DRIVER ? install_commands(s) : NULL, "%s is there",
                        path);
        }
    }
}

static void examine_shim(Session *s, const Site *here) {
    Site *guest = session_site(s, "guest");
    Files kit;
    Error err;
    if (guest && guest->os ? !kit_stage(s, guest, &err) || !collect_probes(s, &err)
                           : !kit_find(s, here->os, &kit, &err))
        add_error(s, "shim", &err);
    inspect_shim(s);
    inspect_probes(s);
    EACH (proof, s->record.proofs)
        PUSH(s->arena, s->raw,
             (Pair){format(s->arena, "%s, exit %d", proof->id, proof->exit),
                    format(s->arena, "%s%s", proof->out, proof->err)});
}

// The layout of a process list matters to a parser; whose processes they are does not.
static const char *without_private_processes(Arena *a, const char *text) {
    Strings lines = split(a, text, '\n');
    Buffer b = {.arena = a};
    bool in_list = false;
    EACH (line, lines) {
        in_list = starts_with(*line, "-- ") ? equal(*line, "-- ps") : in_list;
        const char *holders = strstr(*line, " prevented by ");
        if (in_list && **line != '-' && !contains(*line, " /System/Library/"))
            continue;
        addf(&b, "%.*s\n", (int)(holders ? (size_t)(holders - *line) : strlen(*line)), *line);
    }
    return buffer_text(&b);
}

static bool save_readings(Session *s, const Document *doc, const char *path, Error *err) {
    Redactor redactor = {.arena = s->arena};
    redactor_know_session(&redactor, s);
    redactor_spare(&redactor, &s->record);
    Buffer b = {.arena = s->arena};
    addf(&b, "metalproof " METALPROOF_VERSION " doctor, %s\n\n%s", utc_time(s->arena, clock_wall()),
         render_text(doc, false));
    EACH (raw, s->raw)
        addf(&b, "\n==== %s\n%s", raw->key, without_private_processes(s->arena, raw->value));
    inform("Saving the raw readings to %s; read it before you share it", path);
    return write_file(path, bytes_of(redact(&redactor, b.data)), err);
}

static int present(Session *s, const Options *options, Error *err) {
    static const char *const labels[] = {"ok", "warn", "fail", "fail"};
    Arena *a = s->arena;
    Document doc = {.arena = a};
    Table *table = doc_table(&doc, "lll", STRINGS("Status", "Subject", "Finding"));
    Json *root = new_object(a), *list = put_array(root, "findings");
    size_t failures = 0;
    EACH (finding, s->findings) {
        failures += finding->severity >= SHIM_FAULT;
        Strings details = split(a, finding->detail, '\n'), fixes = split(a, finding->fix, '\n');
        EACH (line, details)
            table_row(&doc, table,
                      line == details.at ? STRINGS(labels[finding->severity], finding->subject, *line)
                                         : STRINGS("", "", *line));
        EACH (line, fixes)
            table_row(
                &doc, table,
                STRINGS("", "",
                        format(a, "%s %s", line == fixes.at && finding->severity ? "fix:" : "    ", *line)));
        Json *object = put_object(list, NULL);
        put_text(object, "status", labels[finding->severity]);
        put_text(object, "subject", finding->subject);
        put_text(object, "detail", finding->detail);
        put_text(object, "fix", finding->fix);
    }
    put_bool(root, "ok", !failures);
    const Site *guest = session_site(s, "guest");
    bool whole = guest && guest->os;
    doc_add(&doc, (Block){.kind = BANNER,
                          .label = failures ? "fail"
                                   : whole  ? "ok"
                                            : "warn",
                          .text = failures ? format(a, "%zu thing%s to fix before `run %s`", failures,
                                                    plural(failures), s->record.plan.name)
                                           : format(a, "nothing %sstands in the way of `run %s`%s",
                                                    whole ? "" : "here ", s->record.plan.name,
                                                    whole ? "" : ", but no guest was examined")});
    if (options->save && !save_readings(s, &doc, options->save, err))
        return FLOW_ERROR;
    options->json ? print_json(a, root) : print_document(&doc);
    return failures ? STATUS_SYSTEM : STATUS_OK;
}

int flow_doctor(Arena *a, const Options *options, Error *err) {
    Session s = {.arena = a, .request = options->request, .cache.read_only = true};
    s.request.plan = options->arguments.count ? options->arguments.at[0]
                     : s.request.guest        ? "tinyllama"
                                              : "rehearsal";
    if (!session_init(&s, err))
        return FLOW_ERROR;
    request_make_absolute(a, &s.request);
    catch_stop_signals();
    if (!session_site(&s, "guest"))
        add_finding(&s, WARNING, "guest", "add --guest lume:VM, tart:VM or user@host",
                    "none was named, so only this machine was examined");
    EACH (site, s.sites)
        examine_site(&s, *site);
    const Site *here = open_this_machine(&s, err);
    if (here) {
        Pairs wanted = plan_models(a, &s.record.plan);
        EACH (entry, wanted)
            examine_model(&s, entry);
        examine_builds(&s, here);
        examine_shim(&s, here);
    }
    session_close(&s);
    return here && keep_going(err) ? present(&s, options, err) : FLOW_ERROR;
}
