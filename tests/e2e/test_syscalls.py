import os
import platform
import signal

import judge
import pytest
from harness import THREAD_SLICES, Trace, arg, run, thread_states, wait_until, workload
from skips import skippable

COUNTS = "select substr(name, 5), count(*) from slice where name glob 'sys_*' group by 1"
STUCK = f"""select thread.name, slice.name, dur, {arg("fd")}, {arg("size")}, {arg("path")}
    from {THREAD_SLICES} where dur = -1 order by 1"""


def counts_of(trace):
    """From weft's report. Perfetto must agree."""
    counts = trace.reported("syscalls")
    with skippable():
        assert {str(name): count for name, count in trace.rows(COUNTS)} == counts
    return counts


def stuck_rows(fifo):
    return [
        ("futex", "sys_futex", -1, None, None, None),
        ("nanosleep", "sys_nanosleep", -1, None, None, None),
        ("openat", "sys_openat", -1, None, None, str(fifo)),
        ("ppoll", "sys_ppoll", -1, None, None, None),
        ("read", "sys_read", -1, 77, 123, None),
    ]


@pytest.fixture
def fifo(lab):
    os.mkfifo(lab.folder / "fifo")
    return lab.folder / "fifo"


@pytest.fixture
def odd_calls(lab):
    (lab.folder / "path").write_text("/no/such/page")
    return lab.record("--", workload("odd_calls"), "path")


def test_counts_agree_with_strace(lab):
    command = ["find", "/usr/include/linux", "-name", "a*.h", "-exec", "wc", "-l", "{}", ";"]
    report = lab.folder / "strace"
    assert (
        run(
            "strace", "-f", "-c", "-U", "name,calls", "-o", report, *command, cwd=lab.folder
        ).returncode
        == 0
    )
    rows = [line.split() for line in report.read_text().splitlines()[2:-2]]
    ours = counts_of(lab.record("--", *command))
    # strace counts a call when it returns.
    assert ours.pop("exit_group") == ours["wait4"] + 1 > 10
    assert ours == {name: int(count) for name, count in rows}


def test_results_and_arguments(odd_calls):
    paths = {event.fields.get("path") for event in odd_calls.events("begin", "end")}
    assert {"/no/such/stat", "/no/such/exec", "/no/such/page"} <= paths
    with skippable():
        paths, read = odd_calls.ask(
            f"""select name, replace({arg("path")}, char(10), '|'), {arg("ret")}, {arg("errno")}
            from slice where {arg("path")} glob '/no/such/*' order by ts""",
            f"select {arg('size')}, {arg('ret')}, {arg('errno')} from slice where {arg('fd')} = 55",
        )
        assert paths == [
            ("sys_openat", '/no/such/\\xff|"file', -2, "ENOENT"),
            ("sys_newfstatat", "/no/such/stat", -2, "ENOENT"),
            ("sys_execve", "/no/such/exec", -2, "ENOENT"),
            ("sys_openat", "/no/such/page", -2, "ENOENT"),
        ]
        assert read == [(11, 11, None)]


def test_new_unknown_and_unusual_calls(odd_calls):
    assert counts_of(odd_calls)["mseal"] == 1
    with skippable():
        rows, [(nested,)] = odd_calls.ask(
            f"""select name, {arg("errno")} is 'ENOSYS', dur > 0 from slice
            where name in ('sys_9999', 'sys_rt_sigreturn') order by ts""",
            "select max(depth) from slice",
        )
        assert rows == [("sys_9999", 1, 1), ("sys_rt_sigreturn", 0, 1)] and nested == 0


if platform.machine() == "x86_64":

    def test_32_bit_calls_take_their_own_names(odd_calls):
        rows = odd_calls.rows(
            f"""select slice.name, {arg("ret")} = tid, {arg("fd")}, {arg("errno")}
            from {THREAD_SLICES} where {arg("abi")} = 'i386' order by ts"""
        )
        assert rows == [("sys_getpid", 1, None, None), ("sys_close", 0, 999, "EBADF")]


def test_a_list_selects_names_and_classes(lab):
    counts = counts_of(lab.record("--syscalls", "getppid,%process", "--", workload("family")))
    assert counts.pop("getppid") == 4900
    assert {"execve", "wait4", "exit_group"} <= set(counts)
    assert set(counts) <= {"execve", "wait4", "exit_group", "exit", "clone", "clone3", "vfork"}
    assert counts_of(lab.record("--syscalls", "none", "--", workload("family"))) == {}


def test_min_duration_drops_short_calls(lab):
    script = f"{workload('burst')} getppid 100000; sleep 0.3; sleep 1.6"
    trace = lab.record("--min-duration", "250ms", "--", "sh", "-c", script)
    calls = trace.reported("syscalls")
    assert calls["clock_nanosleep"] == 2 and "getppid" not in calls
    with skippable():
        sleeps, [(shortest, unfinished)] = trace.ask(
            "select dur from slice where name = 'sys_clock_nanosleep' order by ts",
            f"select min(dur), sum({arg('ret')} is null) from slice where name glob 'sys_*'",
        )
        assert len(sleeps) == 2 and sleeps[0][0] >= 3e8 and sleeps[1][0] >= 16e8
        assert shortest >= 25e7 - 1000 and unfinished == 0
    times = [event.ts for event in trace.events()[:-1]]
    assert times == sorted(times)


@pytest.mark.parametrize("options", [[], ["--min-duration", "10ms"], ["--sched", "none"]])
def test_attaching_to_a_hang_shows_each_call(lab, fifo, options):
    stuck = lab.spawn_ready(workload("stuck"), fifo)
    wait_until(lambda: thread_states(stuck.pid) == ["S"] * 5, "the threads to block")
    trace = lab.record("-p", stuck.pid, "-d", "100ms", *options)
    assert sorted(begin["name"] for begin in trace.events("begin")) == [
        row[1] for row in stuck_rows(fifo)
    ]
    with skippable():
        rows, [(switches,)] = trace.ask(STUCK, "select count(*) from sched")
        assert rows == stuck_rows(fifo) and switches == 0
    assert thread_states(stuck.pid) == ["S"] * 5
    if "--sched" not in options:
        waits = sorted((event["state"], event["wait"]) for event in trace.events("state"))
        assert waits == [("S", wait) for wait in ("input", "input", "lock", "other", "sleep")]
        with skippable():
            # Perfetto learnt to take a state without a switch after v47.
            judge.require_shell()
            assert trace.rows("select state from thread_state") == [("S",)] * 5


@pytest.mark.parametrize("options", [[], ["--min-duration", "10ms"]])
def test_a_call_that_never_returns_reaches_the_file_meanwhile(lab, fifo, options):
    weft = lab.start(*options, "--", workload("stuck"), fifo)
    trace = Trace(lab.path)
    names = {row[1] for row in stuck_rows(fifo)}

    def all_written():
        last_event = {event.tid: event for event in trace.events("begin", "end")}
        return names == {event.fields.get("name") for event in last_event.values()}

    wait_until(all_written, "the open calls")
    weft.send_signal(signal.SIGKILL)
    weft.wait()
    with skippable():
        assert trace.rows(STUCK) == stuck_rows(fifo)
