"""What goes wrong around a recording. test_stopping.py has the full disk and the closed pipe."""

import itertools
import json
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import judge
import pytest
from harness import (
    SYNC_MARKER,
    THREAD_SLICES,
    WEFT,
    Trace,
    arg,
    by_name,
    freeze,
    go,
    read_each,
    run,
    wait_until,
    workload,
)
from skips import skippable

LOSS = ["ftrace_cpu_has_data_loss"]


def status_kib(pid, key):
    return int(re.search(rf"{key}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def bpftool(*args):
    return run(run(judge.ROOT / "tools/find-bpftool").stdout.strip(), *args)


def bpf_ids_of(pid, kind):
    infos = "".join(read_each(pid, "fdinfo", Path.read_text))
    return set(re.findall(rf"{kind}_id:\s*(\d+)", infos))


@pytest.mark.parametrize("options", [[], ["--stacks"], ["--rotate-time", "300ms"]], ids=str)
def test_kill_at_a_random_moment(lab, options):
    ticker = lab.write("ticker", workload("ticker").read_bytes())
    ticker.chmod(0o755)
    with open(lab.folder / "ticks", "w") as ticks:
        weft = lab.start(*options, "-f", "main", "--", ticker, stdout=ticks)
    time.sleep(random.uniform(1.2, 2.2))
    freeze(weft)
    killed_at = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    programs = bpf_ids_of(weft.pid, "prog")
    weft.kill()
    weft.wait()

    def times():
        return [int(line) for line in (lab.folder / "ticks").read_text().split("\n")[1:-1]]

    wait_until(lambda: times()[-1] > killed_at + 1e8, "the command to run on")
    assert len(programs) > 5
    wait_until(
        lambda: all(bpftool("prog", "show", "id", one).returncode for one in programs),
        "the programs to go",
    )
    files = lab.parts() or [Trace(lab.path)]
    assert sum(file.count("sys_getppid") for file in files[-2:]) > 0
    recorded = lab.merge(*(file.path for file in files)).count("sys_getppid")
    assert recorded >= sum(ts < killed_at - 1e9 for ts in times()) > 0


def test_a_slow_codec_yields_and_loses_nothing(lab):
    trace = lab.record("--compress", "zstd:19", "--", workload("burst"), "getppid", 300_000)
    assert trace.stderr.count("zstd:19 cannot keep up") == 1
    recorded = by_name(trace.report()["syscalls"])["getppid"]["count"]
    assert 0 <= 300_000 - recorded <= trace.printed_loss("syscalls")


def test_a_long_minimum_duration_does_not_hold_the_file_back(lab):
    weft = lab.start("--min-duration", "1h", "--", "sleep", "100")
    # The first chunk may end before the first switch.
    wait_until(lambda: any(e.tid for e in Trace(lab.path).events("switch")), "a switch")
    weft.kill()
    with skippable():
        assert Trace(lab.path).rows(
            "select distinct name from sched join thread using (utid) where tid"
        ) == [("sleep",)]


def test_a_write_error_is_named_and_the_command_finishes(lab):
    job = f"{workload('burst')} getppid 300000; echo finished"
    trace = lab.record("--", "sh", "-c", job, prefix=["prlimit", "--fsize=200000"], status=125)
    assert "File too large" in trace.stderr and trace.stdout == "finished\n"
    assert trace.count("sys_getppid") > 0
    assert trace.events("damage")[0].fields == {"torn": 0, "bad_chunks": 0}


def test_a_stalled_disk_costs_counted_events_and_not_the_workload(lab):
    os.mkfifo(lab.path)
    stalled = os.open(lab.path, os.O_RDONLY | os.O_NONBLOCK)
    burst = lab.spawn_ready(workload("burst"), "write", 2_000_000, "wait")
    weft = lab.start("-p", burst.pid, "--syscalls", "pwrite64", "--buffer-size", "1M")
    go(burst)
    assert status_kib(weft.pid, "RssAnon") < 48 * 1024
    os.set_blocking(stalled, True)
    with open(lab.folder / "late.pftrace", "wb") as file:
        reader = lab.spawn("cat", stdin=stalled, stdout=file)
    os.close(stalled)
    burst.communicate()
    said = lab.finish(weft)
    reader.wait()
    report = Trace(lab.folder / "late.pftrace").report()
    assert report["lost"]["syscalls"] == said.printed_loss("syscalls") > 0
    assert report["syscalls"][0]["count"] + report["lost"]["syscalls"] == 2_000_000
    with skippable():
        lost = f"select sum({arg('syscalls')}) from slice where name = 'Lost events'"
        assert (
            Trace(lab.folder / "late.pftrace").value(lost, allow=LOSS) == report["lost"]["syscalls"]
        )


def test_with_a_stopped_collector_each_kind_adds_up(lab):
    program = lab.build("calls.c")
    script = f"echo ready; read x; {program} >/dev/null; {workload('burst')} getppid 5000; echo ready; read x"
    shell = lab.spawn_ready("taskset", "1", "sh", "-c", script)
    weft = lab.start(
        "-p", shell.pid, "-f", f"{program}:work", "--syscalls", "getppid", "--buffer-size", "16K"
    )
    freeze(weft)
    go(shell)
    weft.send_signal(signal.SIGCONT)
    trace = lab.finish(weft, signal.SIGINT)
    spans, calls = (trace.count(name, allow=LOSS) for name in ("work", "sys_getppid"))
    assert 0 < spans < 600 == spans + trace.printed_loss("probes")
    assert calls + trace.printed_loss("syscalls") == 5000 + 600
    assert trace.printed_loss("tasks") < 30


def test_ten_thousand_live_threads(lab):
    crowd = lab.spawn_ready(workload("crowd"), 10_000)
    weft = lab.start("-p", crowd.pid, "--syscalls", "getppid")
    assert status_kib(weft.pid, "RssAnon") < 48 * 1024
    crowd.communicate()
    trace = lab.finish(weft)
    assert " 0 lost" in trace.stderr
    assert len({begin.tid for begin in trace.begins("sys_getppid")}) == 10_000
    with skippable():
        assert (
            trace.value("select count(distinct track_id) from slice where name = 'sys_getppid'")
            == 10_000
        )


def test_a_target_that_exits_while_weft_attaches(lab):
    for delay in ("0", "0.02", "0.05", "0.1", "0.15"):
        lab.path.unlink(missing_ok=True)
        target = lab.spawn("sleep", delay)
        weft = lab.spawn(WEFT, "record", "-o", lab.path, "-p", target.pid)
        target.wait()
        said = weft.communicate(timeout=60)[1]
        if weft.returncode:
            assert weft.returncode == 125 and str(target.pid) in said and not lab.path.exists()
        else:
            assert Trace(lab.path).is_complete()
            with skippable():
                assert (
                    Trace(lab.path).value("select dur > 0 from slice where name = 'Recording'") == 1
                )


def test_two_wefts_that_watch_each_other_do_not_feed_an_endless_stream(lab):
    """In a PID namespace of their own, -a is just the two of them."""
    inner = f"{WEFT} record -a --syscalls all -o inner.pftrace -- sleep 2"
    outer = lab.record(
        "-a",
        "--syscalls",
        "all",
        "--",
        "sh",
        "-c",
        inner,
        prefix=["unshare", "-pf", "--mount-proc"],
    )
    for trace in (outer, Trace(lab.folder / "inner.pftrace")):
        assert 0 < len(trace.events("begin")) < 20_000
        with skippable():
            assert 0 < trace.value("select count(*) from slice") < 20_000
    with skippable():
        own = f"select count(*) from {THREAD_SLICES} join process using (upid) where pid = 1"
        assert outer.value(own) == 0


@pytest.mark.parametrize("where", ["the chunk with the names", "the middle"])
def test_a_corrupt_chunk_costs_only_itself(lab, where):
    trace = lab.record("--", workload("burst"), "getppid", 100_000)
    content = bytearray(trace.path.read_bytes())
    chunks = [found.start() for found in re.finditer(re.escape(SYNC_MARKER), content)]
    spans = [span for span in itertools.pairwise(chunks) if span[1] - span[0] > 2000]
    for start, end in (
        [spans[len(spans) // 2]]
        if where == "the middle"
        else itertools.pairwise(chunk for chunk in chunks if chunk <= spans[0][1])
    ):
        content[end - 10] ^= 0x55
        assert end - start > 50
    damaged = Trace(lab.write("damaged.pftrace", bytes(content)))
    repaired = lab.convert(damaged.path)
    assert re.search(r"damaged at byte \d+; the chunk there is left out", repaired.stderr)
    calls = repaired.count("sys_getppid", allow=LOSS)
    assert 80_000 < calls < 100_000
    for report in (damaged.report(), repaired.report()):
        assert abs(by_name(report["syscalls"])["getppid"]["count"] - calls) <= 1
        [thread] = report["threads"]
        assert thread["name"] == ("burst" if where == "the middle" else "(name lost)")
        assert report["has_uncounted_loss"]
    assert not trace.report()["has_uncounted_loss"]
    with skippable():
        gaps = "select count(*) from slice where name = 'Lost events' and dur > 0"
        assert repaired.value(gaps, allow=LOSS) == 1


def test_a_file_that_expands_without_end_is_refused_under_a_memory_cap(lab):
    script = "(echo [; head -c 8G /dev/zero | tr '\\0' ' ') | zstd -1 | prlimit --as=500000000 $0 merge - -o out"
    said = subprocess.run(
        ["sh", "-c", script, WEFT], cwd=lab.folder, capture_output=True, text=True
    )
    assert said.returncode == 1 and "which is the limit" in said.stderr


def copy_task_tags(weft, from_tid, to_tid):
    """Edits the kernel's array of bpf/tags.h, in this weft alone."""
    [number] = [
        one
        for one in bpf_ids_of(weft.pid, "map")
        if json.loads(bpftool("-j", "map", "show", "id", one).stdout)["name"] == "task_tags"
    ]

    def page_of(tid):
        place = ["id", number, "key", *(tid // 1024).to_bytes(4, "little")]
        page = json.loads(bpftool("-j", "map", "lookup", *place).stdout)["value"]
        return place, page, slice(tid % 1024 * 4, tid % 1024 * 4 + 4)

    _, source_page, source = page_of(from_tid)
    place, page, target = page_of(to_tid)
    assert int(source_page[source][0], 16), "the task has no role"
    page[target] = source_page[source]
    assert bpftool("map", "update", *place, "value", *page).returncode == 0


def test_a_task_born_unseen_under_a_dead_targets_tid_is_no_target(lab):
    dead, stranger, other_target = (
        lab.spawn_ready(workload("burst"), "getppid", count, "wait") for count in (3, 50, 0)
    )
    both = lab.finish(lab.start("-p", f"{dead.pid},{stranger.pid}"), signal.SIGINT)
    kernel_tids = {event.tid: event["kernel_tid"] for event in both.events("thread")}
    lab.path.unlink()
    weft = lab.start("-p", f"{dead.pid},{other_target.pid}")
    go(dead)
    dead.communicate("\n")
    copy_task_tags(weft, kernel_tids[dead.pid], kernel_tids[stranger.pid])
    go(stranger)
    trace = lab.finish(weft, signal.SIGINT)
    assert trace.count("sys_getppid") == 3 and " 2 processes" in trace.stderr
