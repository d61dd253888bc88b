// Signatures are ssh-keygen's, so that the user's keys and agent work and anyone can check one.
#include "bundle/signature.h"

#include "base/child.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/system.h"
#include "bundle/sums.h"

#include <unistd.h>

static bool keygen(Arena *a, const char *input_file, Strings args, Child *child, Error *err) {
    Command command = {.input_file = input_file, .foreground = true};
    // With DISPLAY set and no terminal on its stdin, ssh-keygen would ask for the passphrase in a window.
    if (isatty(STDIN_FILENO))
        PUSH(a, command.env, "SSH_ASKPASS_REQUIRE=never");
    push_all(a, &command.argv, STRINGS("ssh-keygen", "-Y"));
    push_all(a, &command.argv, args);
    return child_run(a, &command, NULL, child, err);
}

// Writes one of the bundle's files into `folder`. ssh-keygen needs a file, and the bundle may exist only in
// memory.
static bool write_aside(Arena *a, const Contents *contents, const char *folder, const char *name,
                        const char **path, Error *err) {
    *path = path_join(a, folder, name);
    return write_file(*path, *contents_find(contents, name), err);
}

static bool usual_key(Arena *a, const char *folder, const char **key, Error *err) {
    Strings names = STRINGS("id_ed25519", "id_ecdsa", "id_rsa", "id_ed25519_sk", "id_ecdsa_sk", "metalproof");
    EACH (name, names) {
        *key = format(a, "%s/.ssh/%s", or_else(environment("HOME"), ""), *name);
        if (is_file(*key))
            return true;
    }
    Child agent;
    if (!child_run(a, &(Command){.argv = STRINGS("ssh-add", "-L"), .timeout = 30}, NULL, &agent, err) ||
        agent.exit != 0)
        return FAIL(err, STATUS_INPUT,
                    "there is no SSH key in ~/.ssh or in an agent; name one with --key, or make one with: "
                    "ssh-keygen -t ed25519 -f ~/.ssh/metalproof");
    *key = path_join(a, folder, "agent-key.pub");
    return write_file(*key, bytes_of(rest_of_line(a, buffer_text(&agent.out))), err);
}

bool signature_sign(Arena *a, Contents *contents, const char *key, Error *err) {
    const char *folder, *sums;
    Child child;
    if (key && !is_file(key))
        return FAIL(err, STATUS_INPUT,
                    "there is no key at %s; name a private key, or the public half of one in your agent",
                    key);
    if (!make_temporary_folder(a, &folder, err))
        return false;
    if (!key && !usual_key(a, folder, &key, err))
        return false;
    if (!write_aside(a, contents, folder, SUMS_NAME, &sums, err))
        return false;
    if (!keygen(a, NULL, STRINGS("sign", "-n", "metalproof", "-f", key, sums), &child, err))
        return false;
    Bytes signature;
    if (child.exit != 0 || !read_file(a, path_join(a, folder, SIGNATURE_NAME), MIB, &signature, err))
        return FAIL(err, STATUS_SYSTEM,
                    "ssh-keygen could not sign with %s; check the key, or name another with --key%s", key,
                    log_tail(a, child.err.data));

    contents_set(a, contents, SIGNATURE_NAME, signature);
    return true;
}

static bool find_principal(Arena *a, const char *folder, const char *allowed, const char *sums,
                           const char *signature, Signer *signer, Error *err) {
    const char *text, *clean = path_join(a, folder, "allowed");
    Child child;
    if (!read_text(a, allowed, 4 * MIB, &text, err))
        return false;
    if (!write_file(clean, bytes_of(text), err))
        return false;
    if (!keygen(a, NULL, STRINGS("find-principals", "-f", clean, "-s", signature), &child, err))
        return false;
    // Finding a principal ignores the entry's namespaces; only `verify` applies them.
    Strings principals = split(a, child.exit == 0 ? child.out.data : NULL, '\n');
    EACH (principal, principals) {
        if (!keygen(a, sums,
                    STRINGS("verify", "-n", "metalproof", "-f", clean, "-I", *principal, "-s", signature),
                    &child, err))
            return false;
        if (child.exit == 0 && !signer->principal)
            signer->principal = *principal;
    }
    return true;
}

bool signature_check(Arena *a, const Contents *contents, const char *allowed, Signer *signer, Error *err) {
    const char *folder, *sums, *signature;
    Child child;
    *signer = (Signer){0};
    if (!contents_find(contents, SIGNATURE_NAME))
        return true;
    if (!make_temporary_folder(a, &folder, err))
        return false;
    if (!write_aside(a, contents, folder, SUMS_NAME, &sums, err))
        return false;
    if (!write_aside(a, contents, folder, SIGNATURE_NAME, &signature, err))
        return false;
    if (!keygen(a, sums, STRINGS("check-novalidate", "-n", "metalproof", "-s", signature), &child, err))
        return false;
    const char *key = rest_of_line(a, text_after(child.out.data, "signature with "));
    if (child.exit != 0 || !key)
        return FAIL(err, STATUS_EVIDENCE,
                    SIGNATURE_NAME " is not a good signature of " SUMS_NAME
                                   ", so the bundle changed after it was signed. Get a fresh copy");
    signer->key = replace_all(a, key, " key ", " ");
    return !allowed || find_principal(a, folder, allowed, sums, signature, signer, err);
}
