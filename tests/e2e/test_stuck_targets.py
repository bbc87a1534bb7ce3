"""A target that cannot be read, or an output that takes nothing, never holds weft."""

import json
import os
import signal
import subprocess
import sys

import judge
import pytest
from harness import WEFT, go, run, thread_files, thread_states, wait_until, workload
from skips import skippable

FRAMES = "select distinct name from stack_profile_frame"


def omitted(trace, key):
    return trace.report()["left_out"][key]


@pytest.fixture
def server(lab):
    """A FUSE server, which `go` turns into a dead one."""
    if not os.path.exists("/dev/fuse"):
        judge.missing("FUSE")
    (lab.folder / "served").mkdir()
    script = judge.ROOT / "tests/support/file_server.py"
    program = lab.build("awkward.c")
    server = lab.spawn_ready("unshare", "-m", sys.executable, script, program, "served")
    server.enter = ["nsenter", "-m", "-t", server.pid]
    server.app = lab.folder / "served/app"
    yield server
    assert server.poll() is None, "something waited until the server gave up"
    # Only this frees those who wait for it.
    server.kill()


@pytest.mark.parametrize("options", [[], ["--min-duration", "1ms", "--stacks"]])
def test_paths_in_a_page_that_never_arrives_are_unknown(lab, options):
    target = lab.spawn_ready(lab.build("awkward.c"), "fault", 20)
    trace = lab.record("-p", target.pid, "-d", "200ms", *options)
    assert trace.is_complete() and trace.count("sys_openat") == 20
    assert trace.stderr.count("the path in a call of task") == 3
    # The copy of the first thread's stack may run on into that page too.
    assert omitted(trace, "target_reads") in (20, 20 + ("--stacks" in options))
    assert target.poll() is None


def test_a_target_with_its_mappings_locked(lab, server):
    target = lab.spawn_ready(*server.enter, lab.folder / "awkward", "locked", server.app)
    go(server)
    go(target)
    wait_until(lambda: thread_states(target.pid)[0] == "D", "the lock to be held")
    trace = lab.record("-p", target.pid, "-d", "200ms", "--stacks")
    assert trace.is_complete() and omitted(trace, "target_reads") >= 2
    assert f"the command line of task {target.pid} is unknown" in trace.stderr
    with skippable():
        assert trace.value(f"select name from process where pid = {target.pid}") == "awkward"
    stuck = json.loads(run(WEFT, "stuck", "-p", target.pid, "--json").stdout)["stuck"]
    assert target.pid in {row["tid"] for row in stuck}


def test_code_on_a_dead_file_server_is_named_after_its_file(lab, server):
    target = lab.spawn_ready(*server.enter, server.app, "resident")
    trace = lab.record("-p", target.pid, "-d", "300ms", "--stacks")
    assert "work" in trace.frames()
    with skippable():
        assert ("work",) in trace.rows(FRAMES)
    go(server)
    trace = lab.record("-p", target.pid, "-d", "300ms", "--stacks")
    assert f"the code in {server.app} is unknown" in trace.stderr
    assert "[app]" in trace.frames() and omitted(trace, "target_reads") == 1
    with skippable():
        assert ("[app]",) in trace.rows(FRAMES)


def test_probes_outlive_their_file_server_but_cannot_be_planned_without_it(lab, server):
    target = lab.spawn_ready(*server.enter, server.app, "resident")
    weft = lab.start("-p", target.pid, "-f", "work")
    go(server)
    assert lab.finish(weft, signal.SIGINT).is_complete()
    listing = lab.spawn(WEFT, "probes", "-p", target.pid, "usleep")
    refusal = lab.record("-p", target.pid, "-f", "work", status=125)
    assert "-f work: reading the file to probe did not return" in refusal.stderr
    functions, warnings = listing.communicate(timeout=60)
    assert "usleep" in functions and f"{server.app} is left out" in warnings


def is_writing_to_a_full_pipe(weft):
    return any("pipe_write" in place for place in thread_files(weft.pid, "wchan"))


@pytest.mark.parametrize("stderr", [subprocess.PIPE, subprocess.STDOUT])
def test_a_second_signal_ends_weft_behind_a_stalled_pipe(lab, stderr):
    target = lab.spawn_ready(workload("burst"), "getppid", 100000, "wait")
    pid_file = lab.folder / "pid"
    weft = lab.spawn(
        WEFT, "record", "-p", target.pid, "-o", "-", "--pid-file", pid_file, stderr=stderr
    )
    wait_until(lambda: pid_file.exists() and pid_file.read_text(), "recording to begin")
    go(target)
    wait_until(lambda: is_writing_to_a_full_pipe(weft), "the pipe to fill")
    weft.terminate()
    with pytest.raises(subprocess.TimeoutExpired):
        weft.wait(0.3)
    weft.terminate()
    assert weft.wait(60) == 128 + signal.SIGTERM
    assert not weft.stderr or "ended by a second signal" in weft.stderr.read()


def test_the_two_signals_of_timeout_are_one(lab):
    script = "trap 'trap \"\" TERM; sleep 2.5; exit 7' TERM; echo ready; read x"
    weft = lab.start("--", "sh", "-c", script)
    assert weft.stdout.readline() == "ready\n"
    run("sh", "-c", f"kill {weft.pid}; kill -- -{weft.pid}")
    assert weft.wait(60) == 7
