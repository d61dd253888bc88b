// Finding the program that an arm runs, and what counts as part of it.
#include "collect/stage.h"

#include "base/embedded.h"
#include "base/sha256.h"
#include "target/job.h"

#include <math.h>
#include <string.h>

static const Target this_machine = {.spec = "this machine", .local = true};

static Needs needs_of(const Session *s) {
    return engine_of(&s->record.plan)->needs(&s->record.plan);
}

bool build_pin(Session *s, const BuildPin **pin, Error *err) {
    *pin = NULL;
    return !s->record.plan.build || lock_build(s->arena, &s->lock, s->record.plan.build, pin, err);
}

const char *build_named_for(const Session *s, const Arm *arm) {
    return or_else(arm->llama, equal(arm->machine, "guest") ? s->request.guest_llama : NULL);
}

bool build_source(Session *s, const Os *os, const char **path, Error *err) {
    Arena *a = s->arena;
    const Plan *plan = &s->record.plan;
    const char *program = needs_of(s).program,
               *set_up = format(a, "%s/tools/llama/bin/%s", s->cache.folder, program);
    *path = s->request.llama;
    if (!*path && (plan->rehearsal || !plan->build))
        *path = or_else(find_program(a, program), is_file(set_up) ? set_up : NULL);
    const BuildPin *pin;
    if (*path || !build_pin(s, &pin, err))
        return *path;
    if (!pin || (os != &os_macos && contains(pin->url, "macos")))
        return FAIL(err, STATUS_SYSTEM,
                    "there is no %s for %s here; put llama.cpp on PATH, name it with --llama, or run "
                    "scripts/setup.sh",
                    program, os->name);
    *path = release_folder(a, &s->cache, pin);
    return s->cache.read_only || release_obtain(a, &s->cache, pin, err);
}

bool build_list(Session *s, const Target *target, const char *path, Files *files, Error *err) {
    Arena *a = s->arena;
    Needs needs = needs_of(s);
    Reply reply;
    target = target ? target : &this_machine;
    if (!target_run(a, target, "harness/collect/site.sh",
                    STRINGS("build", path, needs.program, or_else(needs.scorer, "")), NULL, &reply, err))
        return false;
    *files = (Files){0};
    Strings lines = split(a, reply.out, '\n');
    EACH (line, lines) {
        Strings parts = split(a, *line, '\t');
        if (parts.count < 2 || parts.count > 3 || !stays_inside(parts.at[0]))
            return FAIL(err, STATUS_INPUT,
                        "a path in the build at %s has a tab or a line break; move the build", path);
        PUSH(a, *files, (File){parts.at[0], parts.at[1], parts.count == 3 ? parts.at[2] : NULL, NULL});
    }
    return files->count ||
           FAIL(err, STATUS_SYSTEM, "there is no executable %s at %s on %s; check --llama and --guest-llama",
                needs.program, path, target->spec);
}

static bool ask_help(Session *s, const Site *site, const char *program, Job *job, Error *err) {
    return job_run(s->arena, &site->target,
                   &(JobSpec){.scratch = site->scratch, .argv = STRINGS(program, "-h"), .timeout = 120}, job,
                   err);
}

bool build_ask_help(Session *s, const Site *site, Tools *tools, Error *err) {
    Job job;
    if (!needs_of(s).has_help)
        return true;
    if (!ask_help(s, site, tools->program, &job, err))
        return false;
    tools->help = format(s->arena, "%s%s", job.out, job.err);
    if (job.exit != 0)
        return FAIL(err, STATUS_SYSTEM, "%s does not start on %s%s%s", tools->program, site->target.spec,
                    contains(job.err, "newer than running OS")
                        ? ": it needs a newer macOS. Update, or pass another build with --llama"
                        : "",
                    last_words(s->arena, job.err));
    if (tools->scorer && !ask_help(s, site, tools->scorer, &job, err))
        return false;
    tools->scorer_help = tools->scorer ? job.out : NULL;
    return true;
}

bool find_executable(Session *s, const Site *site, const char **path, Error *err) {
    Needs needs = needs_of(s);
    bool guest = equal(site->name, "guest");
    const char *python = guest
                             ? or_else(s->request.guest_python, site->target.local ? s->request.python : NULL)
                             : s->request.python;
    const char *name =
        needs.kind == BUILD_DRIVER ? or_else(python, DRIVER_ENVIRONMENT "/bin/python") : needs.program;
    Reply reply;
    if (!site_run(s, site, STRINGS("which", name), &reply, err))
        return false;
    *path = rest_of_line(s->arena, reply.out);
    if (**path)
        return true;
    if (needs.kind != BUILD_DRIVER)
        return FAIL(err, STATUS_SYSTEM,
                    "there is no program %s on %s; install it there, or give its whole path in the plan",
                    name, site->target.spec);
    return FAIL(
        err, STATUS_SYSTEM,
        "there is no Python at %s on %s. Name one with %s, or set it up as `metalproof doctor %s` shows",
        name, site->target.spec, guest ? "--guest-python" : "--python", s->record.plan.name);
}

static bool list_and_hash(Session *s, const Site *site, const char *path, Files *files, Error *err) {
    return build_list(s, site ? &site->target : NULL, path, files, err) &&
           target_hash(s->arena, site ? &site->target : &this_machine, &s->cache, site ? site->store : NULL,
                       *files, err);
}

static bool cannot_move(const Site *site, const char *source, const char *why, Error *err) {
    return FAIL(err, STATUS_SYSTEM,
                "the build at %s can't be copied to %s: %s\nInstall the same build there and name it with "
                "--guest-llama, or use an official release",
                source, site->target.spec, why);
}

bool build_can_move(Session *s, const Site *site, Files files, Error *err) {
    return !contains(resolved(s->arena, files.at[0].path), "/Cellar/") ||
           cannot_move(site, files.at[0].path, "Homebrew's builds load their libraries from fixed paths",
                       err);
}

// *path becomes the build's place on the site.
static bool send_build(Session *s, Site *site, const char **path, Error *err) {
    Arena *a = s->arena;
    Files ours, theirs;
    Error absent;
    if (!list_and_hash(s, NULL, *path, &ours, err) || !build_can_move(s, site, ours, err))
        return false;
    // An installed prefix may lean on anything around it, so the same one in the same place beats a copy.
    if (contains(ours.at[0].name, "/") && list_and_hash(s, site, *path, &theirs, &absent) &&
        equal(files_digest(a, file_hashes(a, ours)), files_digest(a, file_hashes(a, theirs))))
        return true;
    if (!target_stage(a, &site->target, &s->cache, site->store, ours, &theirs, err))
        return false;
    *path = theirs.at[0].path;
    return true;
}

static bool stage_llama(Session *s, Site *site, const Arm *arm, Tools *tools, Files *files, Error *err) {
    const char *path = build_named_for(s, arm), *source = NULL;
    if (!path && !build_source(s, site->os, &source, err))
        return false;
    path = or_else(path, source);
    if ((source && !site->target.local && !send_build(s, site, &path, err)) ||
        !list_and_hash(s, site, path, files, err))
        return false;
    build_tools(s, *files, tools);
    if (build_ask_help(s, site, tools, err))
        return true;
    return source && path != source && err->status == STATUS_SYSTEM
               ? cannot_move(site, source, err->message, err)
               : false;
}

void build_tools(Session *s, Files files, Tools *tools) {
    tools->program = files.at[0].path;
    tools->folder = parent_of(s->arena, tools->program);
    EACH (file, files)
        if (equal(base_name(file->name), needs_of(s).scorer))
            tools->scorer = file->path;
}

bool stage_text(Session *s, const Site *site, const char *embedded_path, File *staged, Error *err) {
    Arena *a = s->arena;
    const char *folder;
    Bytes text = bytes_of(embedded(embedded_path));
    if (!make_temporary_folder(a, &folder, err))
        return false;
    File file = {base_name(embedded_path), path_join(a, folder, "text"), NULL, sha256(a, text)};
    Files there;
    bool ok = write_file(file.path, text, err) &&
              target_stage(a, &site->target, &s->cache, site->store, (Files){&file, 1, 1}, &there, err);
    remove_tree(folder);
    if (ok)
        *staged = there.at[0];
    return ok;
}

// The cores of the smaller machine, unless guest and host are both this one.
static int common_threads(const Session *s) {
    const Site *guest = session_site(s, "guest"), *host = session_site(s, "host");
    if (!guest || !host || (guest->target.local && host->target.local))
        return 0;
    double cores =
        fmin(record_machine(&s->record, "guest")->cores, record_machine(&s->record, "host")->cores);
    return cores >= 1 && cores < 1e4 ? (int)cores : 0;
}

bool build_stage(Session *s, const Arm *arm, Tools *tools, Error *err) {
    Site *site = session_site(s, arm->machine);
    Needs needs = needs_of(s);
    const BuildPin *locked;
    File *single = NEW(s->arena, File, 1);
    Files files = {single, 1, 1};
    *tools = (Tools){.on_macos = site->os == &os_macos, .threads = common_threads(s), .files = site->files};
    if (!build_pin(s, &locked, err))
        return false;

    bool ok;
    if (needs.kind == BUILD_LLAMA_CPP) {
        ok = stage_llama(s, site, arm, tools, &files, err);
    } else if (needs.kind == BUILD_DRIVER) {
        ok = find_executable(s, site, &tools->interpreter, err) &&
             stage_text(s, site, needs.program, single, err);
    } else {
        single->name = base_name(needs.program);
        ok = find_executable(s, site, &single->path, err) &&
             target_hash(s->arena, &site->target, &s->cache, site->store, files, err);
    }
    if (!ok)
        return false;
    tools->program = files.at[0].path;

    Pin pin = {.what = arm->llama ? format(s->arena, "build:%s", arm->name) : "build"};
    if (locked) {
        pin.name = locked->name;
        pin.version = locked->version;
        pin.locked = needs.has_help ? locked->executable_sha256 : NULL;
    }
    pin_files(s, site, pin, files, needs.kind == BUILD_LLAMA_CPP ? tools->program : NULL);
    return true;
}
