"""The shell scripts, under macOS's old bash and on a first Mac."""

import subprocess

from support import (
    ROOT,
    TOOLS,
    need,
    write,
)


def test_the_scripts_run_under_an_old_bash_as_sh(mac):
    bash = TOOLS / "bash/bin/bash"
    need(bash.exists(), "bash 4.4")
    (mac.state / "sh").symlink_to(bash)
    write(
        mac.sshd.home / ".zshenv",
        f'exec() {{ : >{mac.state}/used; while [ $1 != /bin/sh ]; do shift; done; shift; builtin exec {mac.state}/sh "$@" }}\n',
    )
    assert mac.run()["verdict"] == "certified"
    assert (mac.state / "used").exists()


def test_first_mac_tries_each_assumption(mac):
    def first_mac():
        options = (mac.plan, *mac.options()[3:])
        argv = [str(word) for word in ("sh", ROOT / "scripts/first-mac.sh", mac.program, *options)]
        env = {**mac.env, "GUEST": "private-guest"}
        return subprocess.run(argv, cwd=mac.folder, env=env, capture_output=True, text=True)

    done = first_mac()
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["held"] * 17 + ["not"], done.stdout
    report = (mac.folder / "first-mac.txt").read_text()
    assert not any(private in report for private in ("privateuser", "Diary", "private-guest"))
    mac.configure(faults=[{"arm": "unlocked", "in": "metalproof-probe", "do": "ignore-shim"}])
    done = first_mac()
    assert done.returncode == 1
    assert "failed     dyld loads the shim" in done.stdout
