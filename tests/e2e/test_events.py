"""The disk, reclaim and tcp sources, each with a planted cause."""

import json
import os
import re
import signal
import tempfile
from collections import Counter
from pathlib import Path

import judge
import pytest
from harness import SYNC_MARKER, Trace, by_name, freeze, run, wait_until, weft, workload
from source_checks import PAGE, check_disk, check_stalls, check_tcp, source_events

MIB = 1 << 20
QUIET = ("--sched", "none", "--syscalls", "none", "--user", "root")


@pytest.fixture
def make_disk(lab):
    devices = []

    def make_disk():
        backing = lab.write(f"disk{len(devices)}", bytes(9 * MIB))
        done = run("losetup", "--find", "--show", backing)
        if done.returncode:
            judge.missing("a loop device")
        devices.append(done.stdout.strip())
        return devices[-1]

    yield make_disk
    lab.close()
    for device in devices:
        run("losetup", "--detach", device, check=True)


@pytest.fixture
def small_cgroup(lab):
    """A memory cgroup of 16 MiB, of whichever version has that controller."""
    old = run("findmnt", "-n", "-t", "cgroup", "-O", "memory", "-o", "TARGET").stdout.split()
    roots = old or run("findmnt", "-n", "-t", "cgroup2", "-o", "TARGET").stdout.split()
    if not roots:
        judge.missing("a memory cgroup")
    group = Path(roots[0]) / f"weft-{os.getpid()}"
    group.mkdir()
    try:
        limit = group / ("memory.limit_in_bytes" if old else "memory.max")
        if not limit.exists():
            judge.missing("a memory cgroup")
        limit.write_text(str(16 * MIB))
        yield group
    finally:
        lab.close()
        wait_until(lambda: not (group / "cgroup.procs").read_text(), "an empty cgroup")
        group.rmdir()


def counts(trace):
    """What must add up over the pieces of a trace."""
    report, total = trace.report(), Counter()
    for row in report["connections"]:
        total.update({(row["peer"], k): n for k, n in row.items() if isinstance(n, int)})
    for row in report["disks"]:
        keys = ("requests", "written_bytes", "queue_ns", "service_ns")
        total.update({(row["name"], key): row[key] or 0 for key in keys})
    return +total


def test_disk_requests_are_the_kernels_and_only_the_targets(lab, make_disk):
    ours, theirs = make_disk(), make_disk()
    stranger = lab.spawn_ready(workload("disk_load"), theirs, 0, "wait")
    target = lab.spawn_ready(workload("disk_load"), ours, 0, "wait")
    recorder = lab.start("--events", "disk", "-p", target.pid)
    stranger.communicate()
    output = target.communicate()[0]
    trace = lab.finish(recorder)
    row, kernel_ns = check_disk(trace, output)
    assert list(by_name(trace.report()["disks"])) == [Path(ours).name]
    assert row["main_owner"]["pid"] == target.pid
    # The kernel's clock starts at a batch's first request, and it counts whole milliseconds.
    assert 0 < row["service_ns"] < kernel_ns * 1.1 + 5e6
    assert "writer" in weft("report", trace.path).stdout.split("Disk requests")[1]


def test_the_whole_node_has_a_process_that_is_no_child(lab, make_disk):
    load = lab.spawn_ready(workload("disk_load"), make_disk(), 0, "wait")
    recorder = lab.start("-a", "--events", "disk", "--no-cmdline", "--sched", "none")
    output = load.communicate()[0]
    check_disk(lab.finish(recorder, signal.SIGINT), output)


def test_reclaim_in_a_small_cgroup_is_on_the_reader(lab, small_cgroup):
    # Unlike a tmpfs, a disk's file system caches the holes that are read.
    with tempfile.NamedTemporaryFile(dir="/var/tmp") as file:
        file.truncate(64 * MIB)
        script = f"echo $$ >{small_cgroup}/cgroup.procs; exec cat {file.name} >/dev/null"
        trace = lab.record("--events", "reclaim", *QUIET, "sh", "-c", script)
        kernel = dict(map(str.split, (small_cgroup / "memory.stat").read_text().splitlines()))
    row = check_stalls(trace)["cgroup reclaim", "cat"]
    still_cached = int(kernel.get("cache") or kernel["file"])
    assert row["pages"] * PAGE == pytest.approx(64 * MIB - still_cached, rel=0.05)
    assert "cgroup reclaim" in weft("report", trace.path).stdout


def test_connections_that_were_open_are_found_and_strangers_are_not(lab):
    stranger, target = (lab.spawn_ready(workload("connections"), "wait") for _ in range(2))
    recorder = lab.start("--events", "tcp", "-p", target.pid)
    stranger.stdin.write("\n")
    stranger.stdin.flush()
    output = target.communicate()[0]
    check_tcp(lab.finish(recorder), output, found=1)


def test_no_cmdline_leaves_out_addresses(lab):
    options = ("--events", "tcp", "--no-cmdline", "--compress", "none")
    trace = lab.record(*options, *QUIET, workload("connections"))
    [row] = trace.report()["connections"]
    assert (row["peer"], row["failed"]) == (None, 3) and row["retransmits"] > 0
    assert b"127.0.0.1" not in trace.path.read_bytes()


def test_events_survive_rotation_cuts_and_json(lab, make_disk):
    script = f"{workload('connections')}; {workload('disk_load')} {make_disk()} 0 >disk.out"
    options = ("--events", "disk,tcp", "--rotate-time", "100ms")
    output = lab.record(*options, *QUIET, "sh", "-ec", script).stdout
    pieces = lab.parts()
    whole = lab.merge(*(piece.path for piece in pieces))
    check_tcp(whole, output)
    check_disk(whole, (lab.folder / "disk.out").read_text())
    total = counts(whole)
    assert sum(map(counts, pieces), Counter()) == total

    [retransmit, *_] = source_events(whole, "retransmits", "instant")
    middle = f"{retransmit.ts - whole.report()['start_ns'] - 10**6}ns"
    head = lab.convert(whole.path, "--to", middle, name="head.pftrace")
    tail = lab.convert(whole.path, "--from", middle, name="tail.pftrace")
    assert counts(head) + counts(tail) == total
    carried = [e for e in source_events(tail, "connections") if "began" in e.fields]
    assert len(carried) == 12 and all("7001" in e["local"] + e["peer"] for e in carried)

    exported = json.loads(lab.convert(whole.path, name="out.json").path.read_text())["traceEvents"]
    begins = Counter(e["name"] for e in exported if e["ph"] == "B")
    expected = Counter(e["name"] for e in whole.events("source") if e["type"] == "begin")
    assert {name: begins[name] for name in expected} == expected
    assert sum(e.get("args", {}).get("errno") == "ECONNREFUSED" for e in exported) == 3


def test_recordings_of_one_host_unite_with_each_connection_once(lab):
    shared, own = (lab.spawn_ready(workload("connections"), "wait") for _ in range(2))
    recorders, paths = [], [lab.folder / "one.pftrace", lab.folder / "both.pftrace"]
    for lab.path, pids in zip(paths, (shared.pid, f"{shared.pid},{own.pid}"), strict=True):
        recorders.append(lab.start("--events", "tcp", "-p", pids))
    own.stdin.write("\n")
    own.stdin.flush()
    shared.communicate()
    own.communicate()
    for recorder in recorders:
        lab.finish(recorder)
    assert counts(lab.merge(*paths)) == counts(Trace(paths[1])) != counts(Trace(paths[0]))


def test_a_damaged_chunk_ends_the_connections_that_were_open(lab):
    target = lab.spawn_ready(workload("connections"), "wait")
    calls = f"{workload('burst')} getppid 50000"
    recorder = lab.start("--events", "tcp", "-p", target.pid, "--with-command", "sh", "-c", calls)
    trace = lab.finish(recorder)
    data = bytearray(trace.path.read_bytes())
    chunks = [match.start() for match in re.finditer(re.escape(SYNC_MARKER), data)]
    data[chunks[len(chunks) // 2] + 200] ^= 0xFF
    mended = lab.convert(lab.write("damaged.pftrace", bytes(data)))
    ends = source_events(mended, "connections", "end")
    assert [end["unfinished"] for end in ends] == ["events lost"] * 2
    assert source_events(trace, "connections", "end") == []


def test_requests_that_find_the_ring_full_are_counted(lab, make_disk):
    target = lab.spawn_ready(workload("disk_load"), make_disk(), 0, "wait")
    recorder = lab.start("--events", "disk", "--buffer-size", "4K", *QUIET[:4], "-p", target.pid)
    freeze(recorder)
    target.communicate()
    report = lab.finish(recorder, signal.SIGCONT).report()
    assert report["lost"]["sources"] > 200 > sum(row["requests"] for row in report["disks"])
