"""However a recording ends, the file loads and the target is unharmed."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import WEFT, Trace, go, run, wait_until, workload
from skips import skippable


@pytest.fixture
def burst(lab):
    return lab.spawn_ready(workload("burst"), "getppid", 5000, "wait")


@pytest.mark.parametrize("names", ["INT", "TERM", "HUP", "INT INT"])
def test_a_signal_drains_and_finishes(lab, burst, names):
    weft = lab.start("-p", burst.pid)
    go(burst)
    for name in names.split():
        weft.send_signal(signal.Signals["SIG" + name])
    trace = lab.finish(weft)
    assert trace.count("sys_getppid") == 5000 and trace.is_complete()
    assert burst.poll() is None


def test_after_kill_the_file_holds_what_was_idle(lab, burst):
    weft = lab.start("-p", burst.pid)
    go(burst)
    trace = Trace(lab.path)
    wait_until(lambda: len(trace.events("end")) > 5000, "an idle weft to write")
    lab.finish(weft, signal.SIGKILL, status=-9)
    assert trace.count("sys_getppid") == 5000 and not trace.is_complete()
    assert burst.poll() is None


def test_term_is_passed_on_to_the_command(lab):
    weft = lab.start(
        "--", "sh", "-c", "trap 'exit 7' TERM; echo ready; while :; do sleep 0.01; done"
    )
    assert weft.stdout.readline() == "ready\n"
    assert lab.finish(weft, signal.SIGTERM, status=7).is_complete()


def test_ctrl_c_reaches_both(lab):
    weft = lab.start("--", "sleep", "100")
    os.killpg(weft.pid, signal.SIGINT)
    assert lab.finish(weft, status=130).is_complete()


def test_under_nohup_hup_stays_ignored(lab):
    weft = lab.start("--", workload("burst"), "getppid", 5000, "wait", prefix=["nohup"])
    assert weft.stdout.readline() == "ready\n"
    os.killpg(weft.pid, signal.SIGHUP)
    with pytest.raises(subprocess.TimeoutExpired):
        weft.wait(0.5)
    assert lab.finish(weft).count("sys_getppid") == 5000


def test_duration_finishes_the_file_and_then_waits_for_the_command(lab):
    weft = lab.start("-d", "200ms", "--", "sh", "-c", "read x; exit 3")
    wait_until(lambda: not list(lab.folder.glob("*.pid")), "the pid file to go")
    assert Trace(lab.path).is_complete() and weft.poll() is None
    trace = lab.finish(weft, status=3)
    with skippable():
        assert trace.value("select dur from slice where name = 'Recording'") >= 2e8


def test_with_a_target_the_command_only_sets_the_time(lab, burst):
    trace = lab.record("-p", burst.pid, "--", workload("burst"), "getppid", 7)
    assert trace.count("sys_getppid") == 0 and burst.poll() is None


def test_detach_returns_once_recording(lab, burst):
    pid_file = lab.folder / "pid"
    lab.record("-p", burst.pid, "--detach", "--pid-file", pid_file)
    pid = int(pid_file.read_text())
    go(burst)
    second = run(WEFT, "record", "-p", burst.pid, "-o", lab.folder / "2", "--pid-file", pid_file)
    assert second.returncode == 125 and "still recording" in second.stderr
    os.kill(pid, signal.SIGINT)
    wait_until(lambda: not pid_file.exists(), "the pid file to go")
    assert Trace(lab.path).count("sys_getppid") == 5000 and Trace(lab.path).is_complete()


def test_detach_reports_an_early_failure(lab):
    assert "not found" in lab.record("--detach", "--", "no-such-command", status=127).stderr


def test_a_full_disk_keeps_whole_chunks_and_lets_the_command_finish(lab):
    (lab.folder / "small").mkdir()
    script = f"""mount -t tmpfs -o size=300k none small
        {WEFT} record -o small/t -- sh -c '{workload("burst")} getppid 1000000; echo finished'
        echo $?; cp small/t {lab.path}"""
    done = run("unshare", "-m", "sh", "-c", script, cwd=lab.folder)
    assert done.stdout == "finished\n125\n" and "No space left on device" in done.stderr
    trace = Trace(lab.path)
    assert 0 < trace.count("sys_getppid") < 1000000
    assert trace.events("damage")[0].fields == {"torn": 0, "bad_chunks": 0}


def test_a_closed_pipe_is_named(lab):
    weft = lab.spawn(WEFT, "record", "-o", "-", "--", "sh", "-c", "read x; echo finished")
    os.read(weft.stdout.fileno(), 1)
    weft.stdout.close()
    weft.stdin.close()
    stderr = weft.stderr.read()
    assert weft.wait() == 125 and "Broken pipe" in stderr and "finished" in stderr


def test_any_prefix_loads(lab):
    whole = lab.record("--", workload("burst"), "getppid", 60000).path.read_bytes()
    counts = []
    for size in (len(whole) // 3, len(whole) * 2 // 3, len(whole) - 1):
        Path(lab.path).write_bytes(whole[:size])
        counts.append(Trace(lab.path).count("sys_getppid"))
    assert 0 < counts[0] < counts[1] < counts[2] <= 60000


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
@pytest.mark.parametrize("redirect", ["| cat >", ">"])
def test_a_link_to_standard_output_is_a_dash(lab, name, redirect):
    done = run("sh", "-c", f"{WEFT} record -o {name} -- echo hello {redirect} {lab.path}")
    assert "hello\n" in done.stderr and Trace(lab.path).is_complete()


def test_a_command_that_leaves_a_daemon_gets_a_hint(lab):
    weft = lab.start("--", "sh", "-c", "sleep 100 >/dev/null 2>&1 &")
    assert "sh has exited, but 1 of its descendants still runs" in lab.finish(weft).stderr
    assert "descendants" not in lab.record("--", "sh", "-c", "true & wait").stderr
