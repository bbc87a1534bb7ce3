import os
import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import THREAD_SLICES, go, workload
from skips import skippable

pytestmark = pytest.mark.quiet


def context_switches():
    return int(re.search(r"ctxt (\d+)", Path("/proc/stat").read_text())[1])


def assert_switches_match_the_kernel(trace, counts):
    """A task switches a few more times after it has read its own count."""
    for pid, switches in trace.output_rows():
        assert switches <= counts[pid] <= switches + 20


def test_whole_node_switches_agree_with_proc_stat(lab):
    """One pair for each CPU also shows that every ring keeps up."""
    weft = lab.start("-a", "--no-cmdline")
    before = context_switches()
    players = lab.spawn(workload("ping_pong"), 50000, min(os.cpu_count(), 8))
    output, _ = players.communicate()
    expected = context_switches() - before
    trace = lab.finish(weft, signal.SIGINT)
    trace.stdout = output
    pids = ",".join(str(pid) for pid, _ in trace.output_rows())
    [(total,)], [(syscalls,)], counts = trace.ask(
        "select count(*) from sched",
        "select count(*) from slice where name glob 'sys_*'",
        f"""select tid, count(*) from sched join thread using (utid)
        where tid in ({pids}) group by 1""",
    )
    assert abs(total - expected) <= 0.02 * expected
    assert syscalls == 0
    assert_switches_match_the_kernel(trace, dict(counts))


def test_300000_switches_lose_nothing(lab):
    trace = lab.record("--", workload("ping_pong"), 150000, 1)
    assert " 0 lost" in trace.stderr
    with skippable():
        counts = dict(
            trace.rows("select tid, count(*) from sched join thread using (utid) group by 1")
        )
        assert sum(counts.values()) >= 300000
        assert_switches_match_the_kernel(trace, counts)


def test_a_filtered_capture_has_no_phantom_slices(lab):
    """Bystanders keep every CPU busy. The target's time must still be what the kernel charged."""
    for _ in range(os.cpu_count()):
        lab.spawn("sh", "-c", "while :; do :; done")
    script = "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done; sleep 0.3; times"
    trace = lab.record("--", "sh", "-c", script)
    charged = sum(float(seconds) for seconds in re.findall(r"0m([\d.]+)s", trace.stdout))
    assert abs(trace.report()["time_ns"]["running"] / 1e9 - charged) < 0.05 + 0.25 * charged
    with skippable():
        names, [(running, unfinished)], [(overlaps,)] = trace.ask(
            "select distinct name from sched join thread using (utid) where tid != 0 order by 1",
            "select sum(dur), sum(dur < 0) from sched where utid != 0",
            """select count(*) from (select ts, lag(ts + dur) over (partition by utid order by ts) end
            from sched where utid != 0) where ts < end""",
        )
        assert names == [("sh",), ("sleep",)] and unfinished == overlaps == 0
        assert abs(running / 1e9 - charged) < 0.05 + 0.25 * charged


def test_a_blocking_switch_says_what_for_without_syscalls(lab):
    trace = lab.record("--syscalls", "none", "--", workload("waits"), "file")
    names = {event.tid: event["name"] for event in trace.events("thread")}
    blocked, waited, disk = {}, {tid: Counter() for tid in names}, set()
    for event in trace.events("switch", "waking"):
        if event.kind == "switch" and event.tid:
            blocked[event.tid] = event
            if names[event.tid] == "disk" and event["io_wait"]:
                disk.add(event["wait"])
        elif event.kind == "waking" and (start := blocked.pop(event.tid, None)):
            waited[event.tid][start["wait"]] += event.ts - start.ts
    longest = {names[tid]: max(waits, key=waits.get) for tid, waits in waited.items() if waits}
    for name in ("input", "output", "lock", "lock-file", "child", "sleep", "sleep-poll", "other"):
        assert longest[name] == name.split("-")[0]
    assert disk == {"input", "output"}


def test_states_wakers_and_io_wait_show_in_perfetto(lab):
    trace = lab.record("--", "nice", "-n", "7", workload("waits"), "file")
    wakers, stopped, io_wait, prio = trace.ask(
        """select thread.name, waker.name, irq_context from (select utid, max(dur), ts + dur as end
        from thread_state where state = 'S' group by utid) longest join thread using (utid)
        join thread_state woken on woken.utid = thread.utid and woken.ts = longest.end
        join thread waker on waker.utid = woken.waker_utid
        where thread.name in ('input', 'lock', 'sleep') order by 1""",
        "select name from thread_state join thread using (utid) where state = 'T'",
        """select distinct state from thread_state join thread using (utid)
        where name = 'disk' and io_wait""",
        "select distinct priority from sched join thread using (utid) where name = 'lock'",
    )
    assert wakers[:2] == [("input", "waits", 0), ("lock", "waits", 0)]
    assert (wakers[2][0], wakers[2][2]) == ("sleep", 1)
    assert stopped == [("other",)] and io_wait == [("D",)]
    assert prio == [(min(120 + os.nice(0) + 7, 139),)]


def test_a_waker_outside_the_target_is_named_but_not_traced(lab):
    reader = lab.spawn_ready(workload("burst"), "getppid", 1, "wait")
    weft = lab.start("-p", reader.pid)
    go(reader)
    wakers, traced = lab.finish(weft, signal.SIGINT).ask(
        f"""select distinct tid, name from thread_state join thread on thread.utid = waker_utid
        where tid = {os.getpid()}""",
        f"""select tid from sched join thread using (utid) where tid != 0
        union select tid from {THREAD_SLICES}""",
    )
    assert wakers == [(os.getpid(), Path("/proc/self/comm").read_text().strip())]
    assert traced == [(reader.pid,)]


def test_irqs_are_recorded_only_on_request(lab):
    kinds = "select distinct name glob 'IRQ (*)' from slice where category = 'irq' and dur > 0"
    command = ["--syscalls", "none", "--", workload("waits"), "file"]
    asked = lab.record("--irqs", *command)
    assert {"irq" in event.fields for event in asked.events("source")} == {False, True}
    with skippable():
        assert sorted(asked.rows(kinds)) == [(0,), (1,)]
    trace = lab.record(*command)
    assert trace.events("source") == []
    with skippable():
        assert trace.rows(kinds) == []
