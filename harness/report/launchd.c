#include "report/launchd.h"

#include "base/file.h"
#include "report/document.h"

static void add_string(Buffer *b, const char *indent, const char *key, const char *value) {
    addf(b, "%s%s<string>%s</string>\n", indent, key ? format(b->arena, "<key>%s</key>", key) : "",
         xml_escaped(b->arena, value));
}

const char *launchd_job(Arena *a, const char *label, Strings argv, const char *folder, int hour, int minute) {
    const char *log = format(a, "%s/Library/Logs/%s.log", or_else(environment("HOME"), "/tmp"), label);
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
    if (folder)
        add_string(&b, "  ", "WorkingDirectory", folder);
    add(&b, "  <!-- Any other type is throttled, which would slow the host arm. -->\n");
    add_string(&b, "  ", "ProcessType", "Interactive");
    add(&b, "  <key>ExitTimeOut</key><integer>90</integer>\n");
    add_string(&b, "  ", "StandardOutPath", log);
    add_string(&b, "  ", "StandardErrorPath", log);
    add(&b, "</dict>\n</plist>\n");
    return b.data;
}
