// `schedule`: a launchd job for the nightly, on stdout. It installs nothing.
#include "flow/bundles.h"

#include "collect/session.h"

#include <stdio.h>
#include <string.h>

static bool parse_time(const char *text, int *hour, int *minute, Error *err) {
    size_t digits = strspn(text, "0123456789");
    bool shaped = digits >= 1 && digits <= 2 && text[digits] == ':' && is_digit(text[digits + 1]) &&
                  is_digit(text[digits + 2]) && !text[digits + 3];
    *hour = shaped ? (int)leading_number(text) : 24;
    *minute = shaped ? (int)leading_number(text + digits + 1) : 60;
    return (*hour < 24 && *minute < 60) ||
           FAIL(err, STATUS_INPUT, "--at takes a 24-hour time, such as 03:30");
}

static void add_string(Buffer *b, const char *indent, const char *key, const char *value) {
    addf(b, "%s%s<string>%s</string>\n", indent, key ? format(b->arena, "<key>%s</key>", key) : "",
         xml_escaped(b->arena, value));
}

static const char *property_list(Arena *a, const char *label, Strings argv, const char *log, int hour,
                                 int minute) {
    Buffer b = {.arena = a};
    add(&b, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<!DOCTYPE plist PUBLIC \"-//Apple//DTD PLIST 1.0//EN\" "
            "\"http://www.apple.com/DTDs/PropertyList-1.0.dtd\">\n<plist version=\"1.0\">\n<dict>\n");
    add_string(&b, "  ", "Label", label);
    add(&b, "  <key>ProgramArguments</key>\n  <array>\n");
    EACH (word, argv)
        add_string(&b, "    ", NULL, *word);
    add(&b, "  </array>\n  <key>EnvironmentVariables</key>\n  <dict>\n");
    // Apple's own ssh comes first: Local Network privacy treats it differently from others.
    add_string(&b, "    ", "PATH", "/usr/bin:/bin:/usr/sbin:/sbin:/opt/homebrew/bin:/usr/local/bin");
    Strings settings = STRINGS("METALPROOF_CACHE", "HF_HOME", "HF_HUB_CACHE", "XDG_CONFIG_HOME", "TART_HOME");
    EACH (name, settings)
        if (environment(*name))
            add_string(&b, "    ", *name, absolute(a, environment(*name)));
    addf(&b,
         "  </dict>\n  <key>StartCalendarInterval</key>\n  <dict>\n    "
         "<key>Hour</key><integer>%d</integer>\n    <key>Minute</key><integer>%d</integer>\n  </dict>\n",
         hour, minute);
    add(&b, "  <!-- Any other type is throttled, which would slow the host arm. -->\n");
    add_string(&b, "  ", "ProcessType", "Interactive");
    add(&b, "  <key>ExitTimeOut</key><integer>90</integer>\n");
    add_string(&b, "  ", "StandardOutPath", log);
    add_string(&b, "  ", "StandardErrorPath", log);
    add(&b, "</dict>\n</plist>\n");
    return b.data;
}

int flow_schedule(Arena *a, const Options *options, Error *err) {
    Session s = {.arena = a, .request = options->request};
    int hour, minute;
    s.request.plan = options->arguments.at[0];
    if (!parse_time(or_else(options->at, "03:00"), &hour, &minute, err) || !session_init(&s, err))
        return FLOW_ERROR;
    if (!s.request.history || !session_site(&s, "guest")) {
        error_set(err, STATUS_INPUT, "a nightly needs --guest T and --history DIR");
        return FLOW_ERROR;
    }
    request_make_absolute(a, &s.request);

    // Homebrew's link outlives an upgrade, and the file behind it does not.
    const char *self = own_executable(a), *on_path = find_program(a, "metalproof");
    Strings argv = {0};
    push_all(a, &argv,
             STRINGS(on_path && equal(resolved(a, on_path), self) ? on_path : self, "run", s.request.plan));
    push_all(a, &argv, request_words(a, &s.request));
    const char *label = format(a, "metalproof.%s", s.record.plan.name);
    const char *plist = property_list(
        a, label, argv, format(a, "%s/Library/Logs/%s.log", or_else(environment("HOME"), "/tmp"), label),
        hour, minute);
    Json *root = new_object(a);
    put_text(root, "label", label);
    put_text(root, "plist", plist);
    options->json ? print_json(a, root) : (void)fputs(plist, stdout);
    inform("Save this as ~/Library/LaunchAgents/%s.plist, then load it and try it once while you watch:\n"
           "  launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/%s.plist\n  launchctl kickstart "
           "gui/$(id -u)/%s\n"
           "The job can't prompt: the guest needs your ssh key, you must stay logged in, and macOS may ask "
           "once for Local Network access.",
           label, label, label);
    return STATUS_OK;
}
