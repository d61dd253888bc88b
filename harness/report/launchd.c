#include "report/launchd.h"

#include "base/path.h"
#include "base/system.h"
#include "base/withheld.h"
#include "render/document.h"
#include "store/cache.h"

static void add_string(Buffer *b, const char *indent, const char *key, const char *value) {
    buffer_addf(b, "%s%s<string>%s</string>\n", indent, key ? format(b->arena, "<key>%s</key>", key) : "",
                xml_escaped(b->arena, value));
}

// macOS denies a launchd job access to Documents, Desktop and Downloads, even though a shell can read them.
static void warn_of_denied_paths(Arena *a, const LaunchdJob *job) {
    Strings denied = STRINGS("~/Documents/", "~/Desktop/", "~/Downloads/"),
            paths = copy_strings(a, job->words);
    push_all(a, &paths, job->other_paths);
    push_all(a, &paths, STRINGS(or_else(job->folder, ""), own_executable(a)));
    EACH (folder, denied)
        EACH (path, paths)
            if (starts_with(format(a, "%s/", *path), in_home(a, *folder))) {
                inform("warning: macOS denies %s to a launchd job, and this one needs %s. Move that "
                       "elsewhere, and print the job again",
                       *folder, *path);
                break;
            }
}

void launchd_explain(const LaunchdJob *job) {
    inform("Save this as ~/Library/LaunchAgents/%s.plist, then load it and try it once while you watch:\n"
           "  launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/%s.plist\n  launchctl kickstart "
           "gui/$(id -u)/%s\n"
           "The job can't prompt: the guest needs your ssh key, you must stay logged in, and macOS may ask "
           "once for Local Network access.",
           job->label, job->label, job->label);
    Arena a = {0};
    warn_of_denied_paths(&a, job);
    const char *words = join(&a, job->words, " ");
    if (without_withheld(&a, words) != words)
        inform("warning: the job holds a secret. Keep its file private: chmod 600 "
               "~/Library/LaunchAgents/%s.plist",
               job->label);
    arena_free(&a);
}

const char *launchd_plist(Arena *a, const LaunchdJob *job) {
    const char *label = job->label;
    const char *log = format(a, "%s/Library/Logs/%s.log", or_else(environment("HOME"), "/tmp"), label);
    Buffer b = {.arena = a};
    buffer_add(&b, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                   "<!DOCTYPE plist PUBLIC \"-//Apple//DTD PLIST 1.0//EN\" "
                   "\"http://www.apple.com/DTDs/PropertyList-1.0.dtd\">\n<plist version=\"1.0\">\n<dict>\n");
    add_string(&b, "  ", "Label", label);
    buffer_add(&b, "  <key>ProgramArguments</key>\n  <array>\n");
    // Prefer our link in PATH: Homebrew keeps the link across an upgrade, but deletes the file that it
    // pointed to.
    add_string(&b, "    ", NULL, or_else(own_link_in_path(a), own_executable(a)));
    EACH (word, job->words)
        add_string(&b, "    ", NULL, *word);
    buffer_add(&b, "  </array>\n  <key>EnvironmentVariables</key>\n  <dict>\n");
    // Apple's own ssh comes first: Local Network privacy treats it differently from others.
    add_string(&b, "    ", "PATH", "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin");
    Strings settings = STRINGS(STORE_VARIABLES, "XDG_CONFIG_HOME", "TART_HOME");
    EACH (name, settings)
        if (environment(*name))
            add_string(&b, "    ", *name, absolute(a, environment(*name)));
    buffer_add(&b, "  </dict>\n");
    if (job->keeps_running)
        buffer_add(&b, "  <key>KeepAlive</key><true/>\n  <key>ThrottleInterval</key><integer>60</integer>\n");
    else
        buffer_addf(&b,
                    "  <key>StartCalendarInterval</key>\n  <dict>\n    <key>Hour</key><integer>%d</integer>\n"
                    "    <key>Minute</key><integer>%d</integer>\n  </dict>\n",
                    job->hour, job->minute);
    if (job->folder)
        add_string(&b, "  ", "WorkingDirectory", job->folder);
    buffer_add(&b, "  <!-- Any other type is throttled, which would slow the host's trials. -->\n");
    add_string(&b, "  ", "ProcessType", "Interactive");
    buffer_add(&b, "  <key>ExitTimeOut</key><integer>90</integer>\n");
    add_string(&b, "  ", "StandardOutPath", log);
    add_string(&b, "  ", "StandardErrorPath", log);
    buffer_add(&b, "</dict>\n</plist>\n");
    return b.data;
}
