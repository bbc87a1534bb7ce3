"""Real sudo, from a user who exists only in a private mount namespace."""

import os
import shutil
from pathlib import Path

import pytest
from harness import WEFT, Trace, run
from skips import skippable

UID, EXTRA_GID = 54321, 54322


@pytest.fixture
def as_user(lab):
    home = lab.folder / "home"
    etc = lab.folder / "etc"
    home.mkdir()
    etc.mkdir()
    os.chown(home, UID, UID)
    lab.folder.chmod(0o755)
    shutil.copy(WEFT, lab.folder / "weft")
    files = {
        "passwd": f"root:x:0:0::/root:/bin/sh\ntester:x:{UID}:{UID}::{home}:/bin/sh\n",
        "shadow": "root:*:1::::::\ntester:*:1::::::\n",
        "group": f"root:x:0:\ntester:x:{UID}:\nextra:x:{EXTRA_GID}:tester\n",
        "sudoers": f"Defaults !fqdn, !syslog, secure_path={lab.folder}:/usr/bin:/bin\n"
        "tester ALL=(ALL) NOPASSWD: ALL\n",
    }
    for name, text in files.items():
        (etc / name).write_text(text)
    (etc / "sudoers").chmod(0o440)
    mounts = "; ".join(f"mount --bind {etc / name} /etc/{name}" for name in files)

    def run_script(script):
        become = f'exec setpriv --reuid {UID} --regid {UID} --init-groups sh -c "$0"'
        env = {"PATH": f"{home}/bin:{lab.folder}:/usr/bin:/bin", "HOME": str(home)}
        return run("unshare", "-m", "sh", "-ec", f"{mounts}; {become}", script, cwd=home, env=env)

    run_script.home = home
    return run_script


def test_the_command_and_the_file_belong_to_the_caller(as_user):
    done = as_user(
        "sudo weft record -- sh -c 'id -u; id -G; echo $HOME $USER; grep CapEff /proc/self/status'"
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        str(UID),
        f"{UID} {EXTRA_GID}",
        f"{as_user.home} tester",
        "CapEff:\t0000000000000000",
    ]
    status = (as_user.home / "weft.pftrace").stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (UID, UID, 0o600)
    with skippable():
        assert Trace(as_user.home / "weft.pftrace").rows(
            "select uid from process where name = 'sh'"
        ) == [(UID,)]


def test_user_chooses_who_runs_but_not_who_owns(as_user):
    assert as_user("sudo weft record --user root -- id -u").stdout == "0\n"
    assert (as_user.home / "weft.pftrace").stat().st_uid == UID


@pytest.mark.parametrize("option", ["-o", "--pid-file"])
@pytest.mark.parametrize("path", ["../roots", "roots", "link"])
def test_a_path_that_the_caller_cannot_write_is_refused(as_user, option, path):
    roots = [as_user.home / "roots", as_user.home.parent / "roots"]
    for file in roots:
        file.write_text("precious")
    (as_user.home / "link").symlink_to("roots")
    done = as_user(f"sudo weft record {option} {path} -- touch ran")
    assert done.returncode == 125 and path in done.stderr
    assert [file.read_text() for file in roots] == ["precious"] * 2
    assert sorted(file.name for file in Path(as_user.home).iterdir()) == ["link", "roots"]


def test_a_command_hidden_by_sudos_path_gets_advice_that_works(as_user):
    setup = "mkdir -p bin; cp /bin/echo bin/mine"
    done = as_user(f"{setup}; sudo weft record -- mine")
    assert done.returncode == 127 and 'sudo env "PATH=$PATH" weft record' in done.stderr
    assert as_user('sudo env "PATH=$PATH" weft record -- mine works').stdout == "works\n"


def test_without_privilege_there_is_one_clear_message(as_user):
    done = as_user("weft record -- touch ran")
    assert done.returncode == 125 and "sudo" in done.stderr and done.stderr.count("\n") == 1
    assert list(as_user.home.iterdir()) == []
    done = as_user("weft doctor")
    assert done.returncode == 1 and "MISSING  privileges" in done.stdout


@pytest.mark.parametrize("mode", ["--rotate-time 100ms", "--flight 1s --trigger *sleep=1ms"])
@pytest.mark.parametrize("trap", ["ln -s roots", "ln -s /dev/null", "mkfifo"])
def test_a_later_part_cannot_be_steered(as_user, mode, trap):
    (as_user.home / "roots").write_text("precious")
    job = "sh -c 'sleep 0.8; echo finished'"
    done = as_user(f"{trap} t.0002.pftrace; sudo weft record {mode} -o t -- {job}")
    assert (done.returncode, done.stdout) == (125, "finished\n") and "t.0002.pftrace" in done.stderr
    assert (as_user.home / "roots").read_text() == "precious"
    assert (as_user.home / "t.0001.pftrace").stat().st_uid == UID


@pytest.mark.parametrize("name", ["t", "t.0001.pftrace"])
@pytest.mark.parametrize("is_link", [True, False])
def test_an_old_file_that_is_not_the_callers_is_refused(as_user, name, is_link):
    roots = as_user.home / ("roots" if is_link else f"{name}.old")
    roots.write_text("precious")
    setup = f"echo mine >{name}; " + f"ln -s roots {name}.old; " * is_link
    done = as_user(f"{setup} sudo weft record -o t {'--rotate-time 1s' * (name != 't')} -- true")
    assert done.returncode == 125 and f"{name}.old" in done.stderr
    assert (roots.read_text(), (as_user.home / name).read_text()) == ("precious", "mine\n")


def test_two_capabilities_are_enough_and_the_command_gets_neither(as_user):
    given = "--inh-caps +bpf,+perfmon --ambient-caps +bpf,+perfmon"
    weft = f"sudo setpriv --reuid {UID} --regid {UID} --clear-groups {given} weft"
    done = as_user(f"{weft} record --stacks -- grep -E 'Cap(Inh|Prm|Eff|Amb)' /proc/self/status")
    assert done.returncode == 0, done.stderr
    assert {line.split()[1] for line in done.stdout.splitlines()} == {"0" * 16}
    assert "without root" in done.stderr
    assert Trace(as_user.home / "weft.pftrace").count("sys_execve") == 1


def test_doctor_agrees_with_what_two_capabilities_allow(as_user, lab):
    given = "--inh-caps +bpf,+perfmon --ambient-caps +bpf,+perfmon"
    weft = f"sudo setpriv --reuid {UID} --regid {UID} --clear-groups {given} weft"
    program = lab.build("calls.c")
    absent = [line for line in as_user(f"{weft} doctor").stdout.splitlines() if "absent" in line]
    limits = {"": "-f and --usdt", "--no-inherit": ("-f and --usdt", "with --no-inherit")}
    for option, endings in limits.items():
        done = as_user(f"{weft} record {option} -f work -- {program} once")
        if any(line.endswith(endings) for line in absent):
            assert done.returncode == 125 and "CAP_SYS_ADMIN" in done.stderr
        else:
            assert done.returncode == 0 and " spans" in done.stderr
    roots = lab.spawn_ready(program, "wait")
    done = as_user(f"{weft} record -p {roots.pid} -f work")
    assert done.returncode == 125 and "CAP_SYS_PTRACE" in done.stderr
    assert any("other users' processes" in line for line in absent)
