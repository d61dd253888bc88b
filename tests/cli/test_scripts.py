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


def first_mac(mac, guest, **env):
    """Each assumption's outcome, and the exit code."""
    mac.give_model_types()
    argv = [str(word) for word in ("sh", ROOT / "scripts/first-mac.sh", mac.program, mac.plan, *mac.options()[3:])]
    env = {**mac.env, "GUEST": guest, "GITHUB_STEP_SUMMARY": str(mac.folder / "summary"), **env}
    done = subprocess.run(argv, cwd=mac.folder, env=env, capture_output=True, text=True)
    return {line[11:]: line[:10].strip() for line in done.stdout.splitlines()}, done.returncode


def those(outcomes, outcome):
    return [assumption for assumption in outcomes if outcomes[assumption] == outcome]


def test_first_mac_with_a_vm_tries_each_assumption(mac):
    mac.serving("llama-server")
    outcomes, status = first_mac(mac, "private-guest")
    assert (status, those(outcomes, "failed"), len(those(outcomes, "held"))) == (0, [], 22), outcomes
    report = (mac.folder / "first-mac.txt").read_text()
    assert not any(private in report for private in ("privateuser", "Diary", "private-guest"))


def test_first_mac_on_a_hosted_runner_keeps_every_bundle_and_one_table(mac):
    mac.serving("llama-server")
    outcomes, status = first_mac(mac, "local", STANDIN_ROLE="guest", LOOPBACK="private-guest")
    assert (status, those(outcomes, "failed"), len(those(outcomes, "held"))) == (0, [], 16), outcomes
    bundles = [path.parent for path in mac.folder.glob("first-mac/*/*/*/SHA256SUMS")]
    assert sorted(bundle.parent.name for bundle in bundles) == ["benchmark", "command", "kernels", "server", "ssh"]
    mac("verify", *bundles, status=(0, 1))
    rows = (mac.folder / "summary").read_text().strip().splitlines()[2:]
    assert rows == [f"| {assumption} | {outcome} |" for assumption, outcome in outcomes.items()]
    assert not list(mac.folder.glob("first-mac/**/private.key"))


def test_first_mac_goes_on_after_a_crash_and_says_its_cause(mac):
    ignored = {"arm": "unlocked", "in": "metalproof-probe", "do": "ignore-shim"}
    mac.configure(faults=[{"arm": "stock", "do": "crash", "calls": [1, 2]}])
    mac.remove_scorer()
    outcomes, status = first_mac(mac, "local", STANDIN_ROLE="guest")
    assert status == 1 and those(outcomes, "failed")[0].startswith("the guest is reached")
    assert "dyld loads the shim, and its hook is reached (its run gave no bundle)" in those(outcomes, "not tried")
    assert "my last words" in (mac.folder / "first-mac.txt").read_text()
    assert "vm_stat has the swap counters" in those(outcomes, "held")
    mac.configure(faults=[ignored])
    assert first_mac(mac, "private-guest")[0]["dyld loads the shim, and its hook is reached"] == "failed"
