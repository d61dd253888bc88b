// The master connection runs a command that reads our pipe, so it ends when we do, even by SIGKILL.
// A password reaches ssh through SSH_ASKPASS, which is this same program.
#include "remote/ssh.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "base/stop.h"
#include "base/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static const char *const askpass_variable = "METALPROOF_ASKPASS_ANSWER";

bool answer_askpass(const char *prompt, int *status) {
    const char *password = environment(askpass_variable);
    if (!password)
        return false;
    // ssh also uses SSH_ASKPASS for questions about host keys and passphrases, which must not get the
    // password.
    bool wanted =
        contains(prompt, "assword") && !contains(prompt, "passphrase") && !contains(prompt, "(yes/no");
    *status = wanted && puts(password) >= 0 ? 0 : 1;
    return true;
}

// Asks the user for the password. Returns NULL if there is no terminal, or nothing was typed.
static const char *ask_password(Arena *a, const Target *target) {
    struct termios before, silent;
    int terminal = isatty(STDIN_FILENO) ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    if (terminal < 0)
        return NULL;
    char line[512];
    ssize_t got = 0;
    if (tcgetattr(terminal, &before) == 0) {
        silent = before;
        silent.c_lflag = (silent.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
        tcsetattr(terminal, TCSAFLUSH, &silent);
        const char *prompt = format(a, "Password for %s: ", target->spec);
        write_all(terminal, prompt, strlen(prompt));
        got = read(terminal, line, sizeof line);
        tcsetattr(terminal, TCSAFLUSH, &before);
    }
    close(terminal);
    return got > 1 ? copy_n(a, line, (size_t)got - 1) : NULL;
}

static void add_options(Arena *a, Strings *argv, Strings options) {
    EACH (option, options)
        push_all(a, argv, STRINGS("-o", *option));
}

// Cloned VMs share host keys and addresses, so each VM has a known_hosts file of its own, named after the VM.
static bool vm_known_hosts(Target *target, const Cache *cache, const char *folder, const char **path,
                           Error *err) {
    if (!cache_path(target->arena, cache,
                    format(target->arena, "vms/%s-%s.known_hosts", target->vm.manager->name, target->vm.name),
                    path, err))
        return false;
    // ssh splits and expands the value of UserKnownHostsFile, so we give it a link whose path is plain.
    const char *link = path_join(target->arena, folder, "known_hosts");
    return (cache->read_only && !is_file(*path)) || symlink(*path, link) == 0 ||
           FAIL(err, STATUS_SYSTEM, "cannot create %s", link);
}

static Command master_command(Target *target, const TargetOptions *options, const char *folder) {
    Arena *a = target->arena;
    Command command = {.input_pipe = true};
    Strings *argv = &command.argv;
    push_all(a, argv, STRINGS("ssh", "-T", "-M", "-S", path_join(a, folder, "socket")));
    if (options->ssh_config)
        push_all(a, argv, STRINGS("-F", options->ssh_config));
    add_options(a, argv,
                STRINGS("ControlMaster=yes", "ControlPersist=no", "ConnectTimeout=20",
                        "ServerAliveInterval=10", "ServerAliveCountMax=6", "ClearAllForwardings=yes",
                        "ForwardAgent=no", "ForwardX11=no", "RemoteCommand=none", "LogLevel=INFO"));
    if (target->vm.manager)
        add_options(a, argv,
                    STRINGS(format(a, "UserKnownHostsFile=%s/known_hosts", folder),
                            "GlobalKnownHostsFile=/dev/null", "HostKeyAlias=metalproof-vm",
                            "StrictHostKeyChecking=accept-new", "CheckHostIP=no", "UpdateHostKeys=no"));
    const char *password = or_else(target->password, target->usual_password);
    if (password) {
        add_options(a, argv, STRINGS("BatchMode=no", "NumberOfPasswordPrompts=1"));
        // An ssh agent with many keys would use up the allowed login attempts before the password is tried.
        if (target->vm.manager)
            add_options(a, argv, STRINGS("IdentitiesOnly=yes"));
        push_all(a, &command.env,
                 STRINGS(format(a, "SSH_ASKPASS=%s", own_executable(a)), "SSH_ASKPASS_REQUIRE=force",
                         format(a, "%s=%s", askpass_variable, password)));
    } else {
        add_options(a, argv, STRINGS("BatchMode=yes"));
    }
    if (target->user)
        push_all(a, argv, STRINGS("-l", target->user));
    if (target->port)
        push_all(a, argv, STRINGS("-p", target->port));
    push_all(a, argv, STRINGS("--", target->address, "echo @metalproof-begins $$; read -r line"));
    return command;
}

// macOS gives the Local Network permission to the app that a program was started from. Its own Terminal needs
// none.
static const char *local_network_fix(Arena *a) {
    static const Pair apps[] = {{"iTerm.app", "iTerm"},
                                {"vscode", "Visual Studio Code"},
                                {"ghostty", "Ghostty"},
                                {"WarpTerminal", "Warp"},
                                {"tmux", "the terminal app that started tmux"}};
    const char *terminal = environment("TERM_PROGRAM");
    if (equal(terminal, "Apple_Terminal"))
        return "there is no route to it. Check that it is running, and that no VPN is in the way";
    const char *app = pair_value((Pairs){(Pair *)apps, COUNT(apps), 0}, terminal);
    return format(
        a,
        "there is no route to it, which is what macOS says to an app that may not use the local "
        "network. Allow %s under System Settings > Privacy & Security > Local Network, and start it "
        "again. Or run this in Apple's Terminal",
        or_else(app, or_else(terminal, "metalproof, or the app that started it,")));
}

static bool explain(Target *target, const char *known_hosts, SshFailure *failure, Error *err) {
    Arena *a = target->arena;
    const char *said = normalized(a, buffer_bytes(&target->master.err)), *fix;
    *failure = SSH_WILL_NOT_WORK;
    if (contains(said, "Host key verification failed") || contains(said, "IDENTIFICATION HAS CHANGED")) {
        fix = known_hosts ? format(a, "its host key has changed. If you made the VM again, run: rm %s",
                                   shell_quoted(a, known_hosts))
                          : "its host key is unknown or has changed. Connect once with ssh and check the key";
    } else if (contains(said, "Permission denied") || contains(said, "Too many authentication failures")) {
        *failure = SSH_LOGIN_REFUSED;
        fix = target->password ? "the password was refused. Check METALPROOF_SSH_PASSWORD and the user's name"
                               : "the login was refused. Install your key there (ssh-copy-id), or set "
                                 "METALPROOF_SSH_PASSWORD";
    } else if (contains(said, "onfiguration") || contains(said, "config file") ||
               contains(said, "too long for Unix domain socket")) {
        fix = "ssh refused its own settings. Correct them";
    } else if (contains(said, "No route to host")) {
        *failure = SSH_NO_ROUTE;
        fix = local_network_fix(a);
    } else {
        *failure = SSH_NO_ANSWER;
        fix = "check that it is running, with Remote Login on";
    }
    return FAIL(err, STATUS_SYSTEM, "cannot reach %s: %s%s", target->spec, fix, log_tail(a, said));
}

bool ssh_connect(Target *target, const TargetOptions *options, SshFailure *failure, Error *err) {
    // The control socket lies under /tmp, since on macOS its path can have only 86 characters. The nightly
    // cleaning of /tmp leaves sockets alone.
    const char *folder, *known_hosts = NULL;
    *failure = SSH_WILL_NOT_WORK;
    if (!make_temporary_folder(target->arena, &folder, err))
        return false;
    if (target->vm.manager && !vm_known_hosts(target, options->cache, folder, &known_hosts, err))
        return false;
    Command command = master_command(target, options, folder);
    Child *master = &target->master;
    if (!child_start(target->arena, &command, master, err))
        return false;
    for (double end = clock_awake() + 60; !master->done && clock_awake() < end && keep_going(err);) {
        children_poll(&master, 1, 0.5);
        if (!master->done && after_banner(master->out.data, NULL)) {
            target->socket = path_join(target->arena, folder, "socket");
            return true;
        }
    }
    child_kill(master);
    if (!keep_going(err))
        return false;

    const char *methods = rest_of_line(target->arena, text_after(master->err.data, "Permission denied ("));
    bool could_ask = options->use_password && !target->password &&
                     !(options->is_patient && target->usual_password) &&
                     (contains(methods, "password") || contains(methods, "keyboard-interactive"));
    if (could_ask) {
        target->usual_password = NULL;
        target->password = ask_password(target->arena, target);
    }
    if (could_ask && target->password) {
        bool connected = ssh_connect(target, options, failure, err);
        *failure = *failure == SSH_LOGIN_REFUSED ? SSH_WILL_NOT_WORK : *failure; // it was mistyped
        return connected;
    }
    if (!keep_going(err))
        return false;
    return explain(target, known_hosts, failure, err);
}

bool ssh_forward(const Target *target, int here, int there, Error *err) {
    Arena *a = target->arena;
    Command command = {.argv = STRINGS("ssh", "-F", "/dev/null", "-S", target->socket, "-O", "forward", "-L",
                                       format(a, "127.0.0.1:%d:127.0.0.1:%d", here, there), "--",
                                       target->address),
                       .timeout = 30};
    Child ssh;
    if (!child_run(a, &command, NULL, &ssh, err))
        return false;
    return ssh.exit == 0 ||
           FAIL(err, STATUS_SYSTEM, "ssh cannot forward port %d; choose another with --port%s", here,
                log_tail(a, ssh.err.data));
}

void ssh_disconnect(Target *target) {
    child_close_input(&target->master);
    child_wait(&target->master, 1);
    child_kill(&target->master);
    target->socket = NULL;
}
