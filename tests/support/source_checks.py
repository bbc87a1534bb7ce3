"""Judges traces of the disk, reclaim and tcp sources by the kernel's own counters, and Perfetto."""

from collections import Counter

import pytest
from harness import THREAD_SLICES, Trace, arg, by_name, weft
from skips import skippable

SECTOR, PAGE = 512, 4096
ON_TRACKS = "slice join track on track_id = track.id"
REQUESTS = f"""select slice.name, {arg("thread")}, count(*), sum({arg("bytes")}),
    sum({arg("queue_ns")}), sum({arg("service_ns")}), sum(dur <= 0), max(depth)
    from {ON_TRACKS} where track.name = '{{}} requests' group by 1, 2"""
STALLS = f"""select slice.name, tid, count(*), sum(dur), sum({arg("pages")}) from {THREAD_SLICES}
    where thread_track.name = 'reclaim' group by 1, 2"""
CONNECTIONS = f"""select slice.name, count(*), sum(dur <= 0) from {ON_TRACKS}
    where track.name = 'TCP connections' group by 1"""
RETRANSMITS = f"""select {arg("peer")}, sum({arg("segments")}) from {ON_TRACKS}
    where track.name = 'TCP retransmits' group by 1"""
REFUSALS = f"""select {arg("peer")}, {arg("thread")}, count(*) from slice
    where {arg("errno")} = 'ECONNREFUSED' and name = 'connecting' group by 1, 2"""


def source_events(trace, track, kind="begin"):
    return [e for e in trace.events("source") if (e["track"], e["type"]) == (track, kind)]


def check_disk(trace, output):
    """`output` is that of disk_load. Returns the disk's row, and its time as the kernel has it."""
    before, after = (line.split()[2:] for line in output.splitlines())
    name = before[0]
    grown = [int(new) - int(old) for old, new in zip(before[1:], after[1:], strict=True)]
    reads, read_bytes = grown[0], grown[2] * SECTOR
    writes, written_bytes = grown[4], grown[6] * SECTOR
    assert (reads, written_bytes) == (30, 232 * PAGE)
    row = by_name(trace.report()["disks"])[name]
    begins = [e for e in source_events(trace, "requests") if e["owner_name"] == name]
    # The kernel counts a flush as a write of nothing.
    assert Counter((e["name"], e["thread"]) for e in begins) == {
        ("read", "reader"): reads,
        ("write", "writer"): writes - 3,
        ("flush", "writer"): 3,
    }
    assert (row["requests"], row["failed"], row["unfinished"]) == (reads + writes, 0, 0)
    assert (row["read_bytes"], row["written_bytes"]) == (read_bytes, written_bytes)
    assert (row["main_owner"]["name"], row["main_owner"]["requests"]) == ("writer", writes)
    assert max(e["lane"] for e in begins) > 1
    with skippable():
        kinds = {kind: rest for kind, _, *rest in trace.rows(REQUESTS.format(name))}
        assert kinds["read"][:2] == [reads, read_bytes]
        assert kinds["write"][:2] == [writes - 3, written_bytes]
        assert kinds["read"][2] + kinds["write"][2] == row["queue_ns"]
        assert sum(figures[3] for figures in kinds.values()) == row["service_ns"]
        assert all(figures[4:] == [0, 0] for figures in kinds.values())
    return row, (grown[3] + grown[7]) * 10**6


def check_stalls(trace):
    """Perfetto must agree with the report. Returns the report's rows by kind and thread."""
    rows = trace.report()["reclaim"]
    assert all(row["unfinished"] == 0 < row["max_ns"] <= row["total_ns"] for row in rows)
    with skippable():
        figures = [(r["kind"], r["tid"], r["count"], r["total_ns"], r["pages"]) for r in rows]
        assert trace.rows(STALLS) == sorted(figures)
    return {(row["kind"], row["name"]): row for row in rows}


def check_tcp(trace, output, found=0):
    """`output` is that of connections. `found` pairs were open before the recording."""
    ipv6, keys, values = (line.split()[1:] for line in output.splitlines())
    kernel = dict(zip(keys, map(int, values), strict=True))
    opened = kernel["ActiveOpens"] - kernel["AttemptFails"] - found
    accepted = kernel["PassiveOpens"] - found
    assert kernel["RetransSegs"] > 0
    rows = {row["peer"]: row for row in trace.report()["connections"]}
    assert set(rows) == {"127.0.0.1:7001", "127.0.0.1:7002", "127.0.0.1"} | (
        {"[::1]:7001", "[::1]"} if ipv6 == ["1"] else set()
    )
    totals = {
        "opened": opened,
        "accepted": accepted,
        "found": 2 * found,
        "failed": kernel["AttemptFails"],
        "closed": opened + accepted + 2 * found,
        "retransmits": kernel["RetransSegs"],
    }
    assert {key: sum(row[key] for row in rows.values()) for key in totals} == totals
    assert rows["127.0.0.1:7002"]["failed"] == 3 and rows["127.0.0.1:7001"]["retransmits"] > 0
    begins = source_events(trace, "connections")
    outbound = Counter((e["local"], e["peer"]) for e in begins if e["name"] == "opened")
    assert outbound == Counter((e["peer"], e["local"]) for e in begins if e["name"] == "accepted")
    assert {e["thread"] for e in begins if e["name"] == "accepted"} == {"connections"}
    [client] = {e["tid"] for e in begins if e["thread"] == "client"}
    readers = [e.fields.get("reader_tid") for e in source_events(trace, "connections", "end")]
    assert [tid for tid in readers if tid] == [client]
    with skippable():
        slices, retransmits, refusals = trace.ask(CONNECTIONS, RETRANSMITS, REFUSALS)
        expected = {"connecting": opened + 3, "opened": opened, "accepted": accepted}
        expected |= {"found": 2 * found} if found else {}
        assert slices == sorted((name, count, 0) for name, count in expected.items())
        assert sum(count for _, count in retransmits) == kernel["RetransSegs"]
        assert refusals == [("127.0.0.1:7002", "client", 3)]


def check_guest(trace, results):
    """For the scenario `sources` of tests/kernels."""
    # The reads that fill the cgroup are of the same disk, so the trace is cut before them.
    filling = min(e.ts for e in source_events(trace, "requests") if e["thread"] == "dd")
    cut = Trace(results / "disk_load.pftrace")
    weft(
        "convert",
        trace.path,
        "--to",
        f"{filling - 1 - trace.report()['start_ns']}ns",
        "-o",
        cut.path,
    )
    check_disk(cut, (results / "disk_load.txt").read_text())
    check_tcp(trace, (results / "connections.txt").read_text(), found=1)
    group = dict(map(str.split, (results / "memory.stat").read_text().splitlines()))
    stalls = check_stalls(trace)
    freed = stalls["cgroup reclaim", "dd"]["pages"]
    assert 0 < freed == pytest.approx(int(group["pgsteal"]), rel=0.1)
    assert stalls["compaction", "tee"]["count"] == len((results / "zones").read_text().splitlines())
