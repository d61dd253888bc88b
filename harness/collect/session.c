#include "collect/session.h"

#include "base/clock.h"
#include "base/sha256.h"
#include "base/version.h"

#include <unistd.h>

static const char *const site_script = "harness/collect/site.sh";

Site *session_site(const Session *s, const char *name) {
    EACH (site, s->sites)
        if (equal((*site)->name, name))
            return *site;
    return NULL;
}

static bool add_site(Session *s, const char *name, const char *spec, Error *err) {
    Site *site = NEW(s->arena, Site, 1);
    site->name = name;
    PUSH(s->arena, s->sites, site);
    return target_parse(s->arena, spec, &site->target, err);
}

bool session_init(Session *s, Error *err) {
    Request *request = &s->request;
    Plan *plan = &s->record.plan;
    // From inside a guest, this machine is not the host.
    bool hostless = equal(request->guest, "local") && !request->host;
    request->overrides.without_host = hostless;
    if (!plan->source) {
        s->record.tool = "metalproof " METALPROOF_VERSION;
        s->record.began = clock_wall();
        if (!plan_load(s->arena, request->plan, &request->overrides, plan, err))
            return false;
    }
    s->cache.rehash = request->rehash;
    if (!lock_load(s->arena, request->lock, &s->lock, err) || !cache_find(s->arena, &s->cache, err))
        return false;
    if (request->ssh_config && access(request->ssh_config, R_OK) != 0)
        return FAIL(err, STATUS_INPUT, "cannot read the ssh configuration %s; check --ssh-config",
                    request->ssh_config);

    const char *guest = or_else(request->guest, plan->rehearsal ? "local" : NULL);
    if ((guest && !add_site(s, "guest", guest, err)) ||
        (!hostless && !add_site(s, "host", or_else(request->host, "local"), err)))
        return false;
    EACH (arm, plan->arms) {
        if (hostless && equal(arm->machine, "host"))
            return FAIL(err, STATUS_INPUT, "with --guest local the %s arm needs --host", arm->name);
        if (arm->target && !add_site(s, arm->name, arm->target, err))
            return false;
    }
    return true;
}

bool site_run(Session *s, const Site *site, Strings args, Reply *reply, Error *err) {
    return target_run(s->arena, &site->target, site_script, args, NULL, reply, err);
}

// The same for every run from one cache, so that the next can find what a killed one left.
static const char *scratch_id(const Session *s, const Site *site) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const char *owner = s->exclusive
                            ? sha256(s->arena, bytes_of(format(s->arena, "%s %s", host, s->cache.folder)))
                            : random_token(s->arena);
    return format(s->arena, "%.12s-%s", owner, site->name);
}

static bool describe(Session *s, Site *site, Error *err) {
    Reply reply;
    if (!target_run(s->arena, &site->target, site->os->script, STRINGS("describe", site->name), NULL, &reply,
                    err))
        return false;
    Machine machine = machine_unknown(site->name);
    machine.os = site->os->name;
    machine.manager = site->target.manager ? site->target.manager->name : NULL;
    machine.manager_version = site->target.manager_version;
    machine.image = site->target.image;
    PUSH(s->arena, s->raw, (Pair){format(s->arena, "description of the %s", site->name), reply.out});
    site->os->describe(s->arena, reply.out, &machine);
    PUSH(s->arena, s->record.machines, machine);
    return true;
}

bool site_open(Session *s, Site *site, Error *err) {
    Arena *a = s->arena;
    Reply reply;
    TargetOptions options = {&s->cache, s->request.ssh_config, equal(site->name, "guest")};
    if (!target_open(&site->target, &options, err) ||
        !site_run(s, site, STRINGS("prepare", scratch_id(s, site)), &reply, err))
        return false;
    const char *system = rest_of_line(a, after_label(reply.out, "system:"));
    site->scratch = rest_of_line(a, after_label(reply.out, "scratch:"));
    site->home = rest_of_line(a, after_label(reply.out, "home:"));
    site->user = rest_of_line(a, after_label(reply.out, "user:"));
    site->hostname = rest_of_line(a, after_label(reply.out, "hostname:"));
    site->inherited = rest_of_line(a, after_label(reply.out, "inherited:"));
    site->free_bytes = 1024 * leading_number(after_label(reply.out, "free:"));
    site->store = s->cache.read_only   ? site->scratch
                  : site->target.local ? s->cache.folder
                                       : rest_of_line(a, after_label(reply.out, "store:"));
    if (!site->scratch || !(site->os = os_named(system)))
        return FAIL(err, STATUS_SYSTEM, "%s runs %s; a target must run macOS or Linux", site->target.spec,
                    or_else(system, "an unknown system"));
    site->gauge = (Gauge){.target = &site->target, .os = site->os, .role = site->name};
    return describe(s, site, err);
}

bool session_open(Session *s, Error *err) {
    EACH (site, s->sites)
        if (!site_open(s, *site, err))
            return false;
    return true;
}

void session_close(Session *s) {
    EACH (entry, s->sites) {
        Site *site = *entry;
        gauge_close(&site->gauge);
        child_close_input(&site->caffeinate);
        child_wait(&site->caffeinate, 1);
        child_kill(&site->caffeinate);
        if (site->scratch)
            target_tidy(&site->target, site_script, STRINGS("clean", site->scratch));
        site->scratch = NULL;
        target_close(&site->target);
    }
}

bool plain_path(Session *s, Site *site, const char **path, Error *err) {
    if (made_of(*path, "/._-+@"))
        return true;
    // The folder is linked where it can be, so that a library still finds its siblings.
    bool by_folder = made_of(base_name(*path), "._-+@");
    const char *link = format(s->arena, "%s/link%d", site->scratch, ++site->links);
    const char *target = by_folder ? parent_of(s->arena, *path) : *path;
    *path = by_folder ? path_join(s->arena, link, base_name(*path)) : link;
    Reply reply;
    return target_run(s->arena, &site->target, "harness/target/files.sh", STRINGS("link", target, link), NULL,
                      &reply, err);
}

const Site *open_this_machine(Session *s, Error *err) {
    EACH (site, s->sites)
        if ((*site)->target.local && (*site)->scratch)
            return *site;
    return add_site(s, "here", "local", err) && site_open(s, LAST(s->sites), err) ? LAST(s->sites) : NULL;
}

void redactor_know_session(Redactor *r, const Session *s) {
    redactor_know_self(r);
    EACH (entry, s->sites) {
        const Site *site = *entry;
        const Target *target = &site->target;
        redactor_know(r, "home", site->home);
        redactor_know(r, "user", site->user);
        redactor_know(r, "host", site->hostname);
        redactor_know(r, "vm", target->vm);
        redactor_know(r, "address", target->local ? NULL : target->address);
        redactor_know(r, "secret", target->password);
    }
}

void keep_awake(Session *s) {
    EACH (site, s->sites) {
        if ((*site)->os != &os_macos)
            continue;
        Command command = target_command(s->arena, &(*site)->target, site_script, STRINGS("awake"));
        command.input_pipe = true;
        Error err;
        if (!child_start(s->arena, &command, &(*site)->caffeinate, &err))
            inform("warning: %s", err.message);
    }
}
