"""Every test names its server, which is on loopback: the machine may have a public one set."""

import os
import pwd
import shutil
import signal
import socket

import judge
import pytest
from harness import run, wait_until
from jit import leaves

STACKS = ["--stacks", "--syscalls", "none"]
WORK = [120, 0]


def environment(lab, **variables):
    kept = {
        k: v for k, v in os.environ.items() if "DEBUGINFOD" not in k and "proxy" not in k.lower()
    }
    return (
        kept
        | {"DEBUGINFOD_URLS": "", "DEBUGINFOD_CACHE_PATH": str(lab.folder / "cache")}
        | variables
    )


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def program(lab):
    """Stripped, with its debug file in a folder where only a server looks."""
    if not shutil.which("debuginfod"):
        judge.missing("debuginfod")
    program = lab.build("profile.c", "-g", "-Wl,--build-id")
    (lab.folder / "served").mkdir()
    assert (
        run("objcopy", "--only-keep-debug", program, lab.folder / "served/a.debug").returncode == 0
    )
    assert run("strip", program).returncode == 0
    return program


@pytest.fixture
def silent_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture
def network(lab, program):
    """The server takes every address, so it gets a network with loopback alone. Gives a way in."""
    script = "ip link set lo up && echo ready && exec debuginfod -F -p 8002 -d :memory: served"
    server = lab.spawn("unshare", "-n", "sh", "-c", script, env=environment(lab))
    assert server.stdout.readline() == "ready\n"
    prefix = ["nsenter", f"--net=/proc/{server.pid}/ns/net"]
    build_id = run("readelf", "-n", program).stdout.split("Build ID: ")[1].split()[0]
    url = f"http://127.0.0.1:8002/buildid/{build_id}/debuginfo"
    ask = [*prefix, "curl", "-qsf", "-o", "/dev/null", url]
    wait_until(lambda: run(*ask, env=environment(lab)).returncode == 0, "the server's scan")
    return prefix


def assert_whole_and_unnamed(trace):
    assert trace.is_complete() and "spin" not in trace.frames()
    assert sum(function == "[profile]" for _, function, *_ in leaves(trace)) > 20


def test_a_stripped_program_gets_names_and_lines(lab, program, network):
    env = environment(lab, DEBUGINFOD_URLS="http://127.0.0.1:8002")
    trace = lab.record(*STACKS, "--debuginfod", "--", program, *WORK, prefix=network, env=env)
    assert "debuginfod gave 1 of" in trace.stderr and "--debuginfod:" not in trace.stderr
    assert sum(n for stack, n in trace.stacks().items() if stack.endswith("main;heavy;spin")) > 20
    places = {place for _, function, _, place in leaves(trace) if function == "spin"}
    source = (judge.ROOT / "tests/programs/probed/profile.c").read_text().splitlines()
    first = source.index("KEPT void spin(long rounds)") + 1
    for file, line in (place.split(":") for place in places):
        assert file.endswith("/profile.c") and first <= int(line) <= source.index("}", first) + 1


def test_under_sudo_the_caller_fetches_and_a_dump_is_named(lab, program, network):
    nobody = pwd.getpwnam("nobody")
    os.chown(lab.folder, nobody.pw_uid, nobody.pw_gid)
    env = environment(lab, SUDO_UID=str(nobody.pw_uid), SUDO_GID=str(nobody.pw_gid))
    options = ["--debuginfod=http://127.0.0.1:8002", "--flight", "1m", "--no-cmdline"]
    lab.record(*STACKS, *options, "--", program, *WORK, prefix=network, env=env)
    [dump] = lab.parts()
    assert "spin" in dump.frames() and "profile.c" not in dump.dump()
    assert {path.stat().st_uid for path in (lab.folder / "cache").rglob("*")} == {nobody.pw_uid}


def test_nothing_is_asked_without_the_flag(lab, program, silent_server):
    env = environment(lab, DEBUGINFOD_URLS=url_of(silent_server))
    assert_whole_and_unnamed(lab.record(*STACKS, "--", program, *WORK, env=env))
    silent_server.setblocking(False)
    with pytest.raises(BlockingIOError):
        silent_server.accept()


def test_no_server_and_no_client_are_told_of(lab, program, silent_server):
    trace = lab.record(*STACKS, "--debuginfod", "--", program, *WORK, env=environment(lab))
    assert "DEBUGINFOD_URLS is not set" in trace.stderr
    assert_whole_and_unnamed(trace)
    env = environment(lab, DEBUGINFOD_URLS=url_of(silent_server), PATH="/nonexistent")
    trace = lab.record(*STACKS, "--debuginfod", "--", program, 0, 0, env=env)
    assert "cannot run debuginfod-find" in trace.stderr


def test_a_dead_server_loses_nothing(lab, program):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        env = environment(lab, DEBUGINFOD_URLS=url_of(closed_port))
        trace = lab.record(*STACKS, "--debuginfod", "--", program, *WORK, env=env)
    assert "could not be fetched (Connection refused)" in trace.stderr
    assert_whole_and_unnamed(trace)


def test_a_silent_server_is_asked_once(lab, program, silent_server):
    env = environment(lab, DEBUGINFOD_URLS=url_of(silent_server), DEBUGINFOD_TIMEOUT="1")
    trace = lab.record(*STACKS, "--debuginfod", "--", program, *WORK, env=env)
    assert "did not answer within DEBUGINFOD_TIMEOUT" in trace.stderr
    assert_whole_and_unnamed(trace)
    silent_server.setblocking(False)
    silent_server.accept()[0].close()
    with pytest.raises(BlockingIOError):
        silent_server.accept()


def test_a_signal_ends_the_fetching_and_not_the_trace(lab, program, silent_server):
    env = environment(lab, DEBUGINFOD_URLS=url_of(silent_server), DEBUGINFOD_TIMEOUT="1000")
    recorder = lab.start(*STACKS, "--debuginfod", "--", program, *WORK, env=env)
    silent_server.settimeout(60)
    with silent_server.accept()[0]:
        trace = lab.finish(recorder, signal.SIGINT)
    assert "could not be fetched (interrupted)" in trace.stderr
    assert_whole_and_unnamed(trace)


@pytest.mark.parametrize(
    ("options", "reason"),
    [([], "needs --stacks"), (["--stacks", "--rotate-time", "1s"], "already written")],
)
def test_what_cannot_work_is_refused(lab, options, reason):
    trace = lab.record("--debuginfod", *options, "--", "true", status=125, env=environment(lab))
    assert reason in trace.stderr
