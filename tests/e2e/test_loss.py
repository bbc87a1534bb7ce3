"""Nothing is lost at the default settings, and what is lost otherwise is counted."""

import signal
from pathlib import Path

import pytest
from harness import (
    THREAD_SLICES,
    arg,
    freeze,
    go,
    thread_states,
    wait_until,
    without_hidden_switches,
    workload,
)
from skips import skippable

pytestmark = pytest.mark.quiet

LOSS = ["ftrace_cpu_has_data_loss"]
LOST_SYSCALLS = f"select sum({arg('syscalls')}) from slice where name = 'Lost events'"


def test_a_million_syscalls_lose_nothing(lab):
    trace = lab.record("--", workload("burst"), "getppid", 1000000)
    assert " 0 lost" in trace.stderr and "warning" not in without_hidden_switches(trace.stderr)
    assert trace.reported("syscalls")["getppid"] == 1000000
    with skippable():
        assert trace.value("select count(*) from slice where name = 'sys_getppid'") == 1000000


def test_recorded_plus_lost_equals_issued(lab):
    options = ["--buffer-size", "4K", "--syscalls", "pwrite64"]
    trace = lab.record(*options, "--", workload("burst"), "write", 1000000)
    printed = trace.printed_loss("syscalls")
    assert printed > 0 and trace.reported("syscalls")["pwrite64"] + printed == 1000000
    assert "--buffer-size" in trace.stderr
    with skippable():
        [(recorded, open_calls, depth)], [(lost,)], [(flagged,)] = trace.ask(
            "select count(*), sum(dur < 0), max(depth) from slice where name = 'sys_pwrite64'",
            LOST_SYSCALLS,
            "select sum(value) from stats where severity = 'data_loss'",
            allow=LOSS,
        )
        assert lost > 0 and recorded + lost == 1000000
        assert printed == lost
        assert flagged > 0 and open_calls == depth == 0


def test_slices_end_at_the_gap(lab):
    burst = lab.spawn_ready("taskset", "1", workload("burst"), "write", 100000, "wait")
    weft = lab.start("-p", burst.pid, "--buffer-size", "64K")
    freeze(weft)
    go(burst)
    weft.send_signal(signal.SIGCONT)
    burst.communicate()
    crossing = """select count(*) from {} join slice gap on gap.name = 'Lost events'
        where it.ts < gap.ts + gap.dur and (it.dur < 0 or it.ts + it.dur > gap.ts)"""
    gaps, slices, running = lab.finish(weft).ask(
        "select count(*) > 0 from slice where name = 'Lost events'",
        crossing.format("(select * from slice where name glob 'sys_*') it"),
        crossing.format("(select * from sched where utid != 0) it"),
        allow=LOSS,
    )
    assert (gaps, slices, running) == ([(1,)], [(0,)], [(0,)])


def test_tasks_born_and_dead_in_a_gap(lab):
    script = f"""sleep 100 & echo ready; read x; {workload("burst")} getppid 9999
        kill $!; wait; sleep 99 & sleep 0.2; echo ready; read x"""
    shell = lab.spawn_ready("taskset", "1", "sh", "-c", script)
    children = Path(f"/proc/{shell.pid}/task/{shell.pid}/children")
    sleeper = int(children.read_text())
    wait_until(lambda: thread_states(sleeper) == ["S"], "the first sleep")
    weft = lab.start("-p", shell.pid, "--buffer-size", "4K")
    freeze(weft)
    go(shell)
    weft.send_signal(signal.SIGCONT)
    sleeps, cut = lab.finish(weft, signal.SIGINT).ask(
        """select cmdline, end_ts is not null from process
        where cmdline in ('sleep 100', 'sleep 99')""",
        f"select {arg('unfinished')} from {THREAD_SLICES} where tid = {sleeper}",
        allow=LOSS,
    )
    assert sorted(sleeps) == [("sleep 100", 1), ("sleep 99", 0)]
    assert cut == [("events lost",)]


def test_a_trace_too_big_for_the_viewer_is_warned_of_while_recording(lab):
    weft = lab.start("--", workload("burst"), "write", 2000000000)
    assert "too big for the Perfetto viewer" in weft.stderr.readline()
    assert weft.poll() is None


def test_dead_tasks_are_forgotten(lab):
    def memory_after(count):
        brood = lab.spawn_ready(workload("brood"), count, "wait")
        weft = lab.start("-p", brood.pid, "--syscalls", "getppid")
        go(brood)
        status = Path(f"/proc/{weft.pid}/status").read_text()
        trace = lab.finish(weft, signal.SIGINT)
        assert f"{count + 1:,} processes" in trace.stderr and " 0 lost" in trace.stderr, (
            trace.stderr
        )
        return [int(status.split(key)[1].split()[0]) for key in ("RssAnon:", "VmHWM:")]

    (heap, peak), (heap_of_few, peak_of_few) = memory_after(100000), memory_after(10000)
    assert heap < heap_of_few + 8 * 1024 and peak < 1.25 * peak_of_few
