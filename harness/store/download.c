// curl follows redirects, and does not send the Authorization header on to another host. The token reaches
// curl on stdin, so that no process list shows it.
#include "store/download.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/stop.h"
#include "base/system.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { FRUITLESS_TRIES = 5, MAX_TRIES = 50 };
// The hub's rate limit has a window of five minutes. A server that asks for longer is not waited for.
static const double longest_wait = 310;
enum { CURL_WRITE_ERROR = 23, CURL_CANNOT_RESUME = 33 };
static const double unknown_size_limit = 64e9;

// Returns the header's value, or NULL. `headers` holds several responses after a redirect, and the last value
// counts.
static const char *header(Arena *a, const char *headers, const char *name) {
    const char *value = NULL;
    Strings lines = split(a, headers, '\n');
    EACH (line, lines)
        if (strncasecmp(*line, name, strlen(name)) == 0)
            value = rest_of_line(a, *line + strlen(name));
    return value;
}

static int http_status(Arena *a, const char *headers) {
    double status = leading_number(text_after(header(a, headers, "HTTP/"), " "));
    return status >= 100 && status < 600 ? (int)status : 0;
}

// The seconds that the server asks us to wait, or NAN.
static double asked_wait(Arena *a, const char *headers) {
    double reset = leading_number(text_after(header(a, headers, "RateLimit:"), ";t="));
    return http_status(a, headers) == 429 && reset >= 0 ? reset
                                                        : leading_number(header(a, headers, "Retry-After:"));
}

static bool refused(Arena *a, const Download *request, const char *headers, Error *err) {
    int status = http_status(a, headers);
    const char *code = header(a, headers, "X-Error-Code:"), *url = request->url;
    const char *instead = request->from_hub ? "pass a copy with --model" : "pass a build with --llama";
    if (status == 429)
        return FAIL(err, STATUS_SYSTEM, "%s is rate-limited; try again in %.0f seconds%s", url,
                    isnan(asked_wait(a, headers)) ? longest_wait : asked_wait(a, headers),
                    request->from_hub ? ". Setting HF_TOKEN raises the limit" : "");
    if (equal(code, "GatedRepo"))
        return FAIL(err, STATUS_SYSTEM, "%s is gated; accept its terms on the model's page, and %s", url,
                    status == 401 ? "set HF_TOKEN to a valid token of that account"
                                  : "wait until HF_TOKEN's account is granted access");
    if (status == 404 || ends_with(code, "NotFound"))
        return FAIL(err, STATUS_SYSTEM, "%s is missing (%s); check its name in the lock file%s, or %s", url,
                    or_else(code, "HTTP 404"), status == 401 ? ", set HF_TOKEN if it is private" : "",
                    instead);
    if ((status == 401 || status == 403) && request->from_hub)
        return FAIL(err, STATUS_SYSTEM,
                    "%s was refused (HTTP %d): it may be gated, private or not on this mirror. Check "
                    "HF_TOKEN and HF_ENDPOINT, or %s",
                    url, status, instead);
    return FAIL(err, STATUS_SYSTEM, "%s answered HTTP %d; try again later, or %s", url, status, instead);
}

static double size_so_far(const char *part) {
    return fmax(file_size(part), 0);
}

static void show_progress(const Download *request, const char *part, double *shown_at) {
    bool terminal = isatty(STDERR_FILENO);
    if (clock_awake() < *shown_at + (terminal ? 0.5 : 15))
        return;
    Arena a = {0};
    fprintf(stderr, "  %s of %s     %c", human_size(&a, size_so_far(part)), human_size(&a, request->size),
            terminal ? '\r' : '\n');
    *shown_at = clock_awake();
    arena_free(&a);
}

const char *hub_home(Arena *a) {
    const char *cache = or_else(environment("XDG_CACHE_HOME"), in_home(a, "~/.cache"));
    return or_else(environment("HF_HOME"), path_join(a, cache, "huggingface"));
}

// Looks for the token where the hub's own tools do, and in the same order. NULL if there is none.
static const char *hub_token(Arena *a) {
    const char *home = hub_home(a);
    const char *saved =
        read_text_or(a, or_else(environment("HF_TOKEN_PATH"), path_join(a, home, "token")), 4096, "");
    const char *token =
        or_else(environment("HF_TOKEN"), or_else(environment("HUGGING_FACE_HUB_TOKEN"), saved));
    token = rest_of_line(a, token + strspn(token, " \t\n"));
    return *token ? token : NULL;
}

// Leaves the response headers in curl->out.
static bool run_curl(Arena *a, const Download *request, const char *part, Child *curl, Error *err) {
    const char *token = request->from_hub ? hub_token(a) : NULL;
    if (token && !made_of(token, "_-.~+/="))
        return FAIL(err, STATUS_INPUT,
                    "HF_TOKEN, or the hub's token file, holds characters that no token has; copy it again");
    Command command = {.argv = STRINGS("curl", "--config", "-", "--silent", "--show-error", "--fail",
                                       "--globoff", "--no-location-trusted", "--location", "--proto-redir",
                                       starts_with(request->url, "https:") ? "=https" : "=http,https",
                                       "--header", "Accept-Encoding: identity", "--connect-timeout", "30",
                                       "--speed-limit", "1", "--speed-time", "120", "--continue-at", "-",
                                       "--suppress-connect-headers", "--dump-header", "-", "--output", part,
                                       "--url", request->url),
                       .input_pipe = true,
                       .foreground = true};
    if (!child_start(a, &command, curl, err))
        return false;
    const char *config = token ? format(a, "header = \"Authorization: Bearer %s\"\n", token) : "";
    write_all(curl->input, config, strlen(config));
    child_close_input(curl);

    double shown_at = clock_awake(), limit = isnan(request->size) ? unknown_size_limit : request->size;
    while (!child_wait(curl, 0.1) && keep_going(err) && size_so_far(part) <= limit)
        show_progress(request, part, &shown_at);
    child_kill(curl);
    if (size_so_far(part) > limit) {
        unlink(part);
        return FAIL(err, STATUS_SYSTEM,
                    "%s sent more than the %.0f bytes expected. Check the server, and the size that the lock "
                    "file pins",
                    request->url, limit);
    }
    return keep_going(err);
}

static bool transfer(Arena *a, const Download *request, const char *part, Error *err) {
    for (int tries = 1, fruitless = 0; size_so_far(part) != request->size || !is_file(part); tries++) {
        double before = size_so_far(part);
        Child curl;
        if (!run_curl(a, request, part, &curl, err))
            return false;
        const char *headers = buffer_text(&curl.out);
        int status = http_status(a, headers);
        if (curl.exit == CURL_CANNOT_RESUME || status == 416)
            unlink(part);
        else if (curl.exit == 0)
            return is_file(part) || write_file(part, bytes_of(""), err);
        fruitless = size_so_far(part) > before ? 0 : fruitless + 1;
        double asked = asked_wait(a, headers);
        // A temporary failure is recognised by its HTTP status, since curl's exit code for it varies.
        bool passing = status == 408 || status == 429 || status >= 500;
        if (status >= 400 && status != 416 &&
            (!passing || asked > longest_wait || fruitless == FRUITLESS_TRIES))
            return refused(a, request, headers, err);
        if (fruitless == FRUITLESS_TRIES || tries == MAX_TRIES || curl.exit == CURL_WRITE_ERROR)
            return FAIL(
                err, STATUS_SYSTEM,
                "cannot download %s. Check the %s and run this again; the download goes on from %s.%s",
                request->url, curl.exit == CURL_WRITE_ERROR ? "disk" : "network",
                human_size(a, size_so_far(part)), log_tail(a, curl.err.data));
        double wait = fmax(passing ? asked : NAN, fruitless ? 0.125 * (1 << fruitless) : 0);
        if (passing)
            inform("  HTTP %d; trying again in %s", status, human_duration(a, wait));
        if (!pause_for(wait, err))
            return false;
    }
    return true;
}

bool download(Arena *a, const Cache *cache, const Download *request, Error *err) {
    const char *part = format(a, "%s.part", request->path), *folder = parent_of(a, part), *hash;
    if (!make_folders(folder, err))
        return false;
    if (size_so_far(part) > request->size)
        unlink(part);
    double needed = request->size - size_so_far(part);
    if (needed > free_space(folder))
        return FAIL(err, STATUS_SYSTEM,
                    "%s needs %s, and %s has %s free; make room, or point METALPROOF_CACHE at a larger disk",
                    base_name(request->path), human_size(a, needed), folder,
                    human_size(a, free_space(folder)));

    inform("Downloading %s%s", base_name(request->path),
           isnan(request->size) ? "" : format(a, " (%s)", human_size(a, request->size)));
    if (!transfer(a, request, part, err))
        return false;
    if (request->sha256 && !cache_hash(a, cache, part, &hash, err))
        return false;
    if (request->sha256 && !equal(hash, request->sha256)) {
        unlink(part);
        return FAIL(err, STATUS_SYSTEM,
                    "%s sent a file with the hash %s, but the lock pins %s. The file was deleted. Run this "
                    "again, and if the hash is still wrong, check the server",
                    request->url, hash, request->sha256);
    }
    if (!sync_path(part, false, err))
        return false;
    return move_path(part, request->path, err);
}

bool download_text(Arena *a, const Cache *cache, const char *url, bool from_hub, const char **text,
                   Error *err) {
    const char *folder;
    if (!make_temporary_folder(a, &folder, err))
        return false;
    Download request = {
        .url = url, .path = path_join(a, folder, "listing"), .size = NAN, .from_hub = from_hub};
    if (!download(a, cache, &request, err))
        return false;
    return read_text(a, request.path, 4 * MIB, text, err);
}

bool redirect_target(Arena *a, const char *url, const char **target, Error *err) {
    Child curl;
    Command command = {.argv = STRINGS("curl", "--silent", "--show-error", "--globoff", "--max-time", "60",
                                       "--output", "/dev/null", "--dump-header", "-", "--url", url)};
    if (!child_run(a, &command, NULL, &curl, err))
        return false;
    *target = header(a, buffer_text(&curl.out), "Location:");
    return *target || FAIL(err, STATUS_SYSTEM, "%s did not redirect to a release; check the network%s", url,
                           log_tail(a, curl.err.data));
}
