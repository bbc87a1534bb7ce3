"""The file: its header, its hint to old viewers, and the traces of earlier releases."""

import os
import platform
import re
import socket
import time
from pathlib import Path

import judge
from harness import BUILD, Trace, by_name, weft, workload
from planted_waits import assert_held, longest_wait_of
from skips import skippable

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_the_header_says_where_and_how(lab):
    trace = lab.record("--irqs", "--compress", "deflate", "--", "true")
    [header] = trace.events("header")
    assert (header["format"], header["host"]) == (3, socket.gethostname())
    assert header["boot_id"] == Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    assert header["pid_namespace"] == os.stat("/proc/self/ns/pid").st_ino
    assert (header["kernel"], header["cpus"]) == (platform.release(), os.cpu_count())
    assert "--irqs" in header["options"] and header["options"].endswith("deflate -- true")
    with skippable():
        release, [(realtime,)] = trace.ask(
            "select str_value from metadata where name = 'system_release'",
            "select max(clock_value) from clock_snapshot where clock_name = 'REALTIME'",
        )
        assert release == [(platform.release(),)] and abs(realtime / 1e9 - time.time()) < 600


def test_only_a_viewer_without_zstd_shows_the_hint(lab):
    hint = "select count(*) from slice where name glob '*v58*--compress deflate*'"
    calls = "select count(*) from slice where name = 'sys_getppid'"
    trace = lab.record("--", workload("burst"), "getppid", 9)
    assert trace.reported("syscalls")["getppid"] == 9
    with skippable():
        assert trace.ask(hint, calls) == [[(0,)], [(9,)]]
        assert judge.ask_wasm(trace.path, [hint, calls], PERFETTO_SQL_RAW="1") == [[(1,)], [(0,)]]
    trace = lab.record("--compress", "deflate", "--", workload("burst"), "getppid", 9)
    with skippable():
        assert judge.ask_wasm(trace.path, [hint, calls], PERFETTO_SQL_RAW="1") == [[(0,)], [(9,)]]


def test_the_demo_has_what_it_promises(lab):
    trace = lab.record("--", BUILD / "demo-workload")
    assert {"futex", "fsync", "pipe2"} <= set(trace.reported("syscalls"))
    with skippable():
        names, calls = trace.ask(
            "select name from thread where utid in (select utid from sched) and tid != 0 order by 1",
            "select distinct name from slice",
        )
        assert names == [
            ("archiver",),
            ("demo-workload",),
            ("worker-1",),
            ("worker-2",),
            ("worker-3",),
        ]
        assert {("sys_futex",), ("sys_fsync",), ("sys_pipe2",)} <= set(calls)


def test_a_trace_of_format_1_still_opens_whole():
    trace = Trace(FIXTURES / "format-1.pftrace")
    events = trace.events()
    names = {event.tid: event["name"] for event in events if event.kind == "thread"}
    calls = [names[e.tid] for e in events if e.kind == "begin" and e["name"] == "sys_getppid"]
    assert [calls.count(f"child{n}") for n in range(7)] == list(range(7))
    assert events[-2].kind == "recording_end" and events[-1].fields == {"torn": 0, "bad_chunks": 0}
    report = trace.report()
    assert sum(row["count"] for row in report["syscalls"]) == 297
    assert {row["name"]: row["count"] for row in report["spans"]} == {
        "heavy": 12,
        "outer": 1,
        "inner": 1,
    }
    assert [row["name"] for row in report["operations"]] == ["reshard"]
    assert [(row["name"], row["has_metrics"]) for row in report["phases"]] == [("run", True)]
    assert sum(event.kind == "sample" for event in events) == 63
    switched_in = sum(event.kind == "switch" and event["next"] != 0 for event in events)
    assert switched_in > 0
    with skippable():
        [(slices,)], [(switches,)] = trace.ask(
            "select count(*) from slice where name glob 'sys_*'",
            "select count(*) from sched where utid != 0",
        )
        assert (slices, switches) == (297, switched_in)


def test_a_trace_of_format_2_still_opens_whole(lab):
    """A phase cut out of two hosts and a JSON file."""
    trace = Trace(FIXTURES / "format-2.pftrace")
    with skippable():
        assert trace.ask(
            "select count(*) from slice where name = 'sys_getppid' group by track_id order by 1",
            "select dur from slice where name = 'imported'",
        ) == [[(1,), (11,), (22,)], [(1500,)]]
    arguments = """select name, display_value from slice join args using (arg_set_id)
        where (key glob '*.rows' or key glob '*.began')
        and ifnull(category, '') not in ('thread_state', 'process')
        order by name"""
    expected = [("imported", 7), ("sys_wait4", "before this piece")]
    as_json = lab.convert(trace.path, name="whole.json")
    with skippable():
        assert as_json.rows(arguments) == expected
    # v47 numbers each machine's arguments from 1, and so mixes them up.
    with skippable():
        judge.require_shell()
        assert trace.rows(arguments) == expected
    report = trace.report()
    assert report["complete"] and [host["name"] for host in report["hosts"]] == ["north", "south"]
    assert by_name(report["syscalls"])["getppid"]["count"] == 34
    assert [(row["name"], row["hosts"]) for row in report["phase_totals"]] == [("run", 2)]


def test_a_trace_of_format_3_still_opens_whole():
    """A piece with spans that were too deep, and with stacks that were written after its end."""
    trace = Trace(FIXTURES / "format-3.pftrace")
    with skippable():
        assert trace.ask(
            "select count(*) from slice where name = 'descend'",
            "select extract_arg(arg_set_id, 'debug.count') from slice where name = 'deep_spans'",
        ) == [[(250,)], [(10,)]]
    report = trace.report()
    assert report["complete"] and report["left_out"]["deep_spans"] == 10
    assert by_name(report["spans"])["descend"]["count"] == 250
    assert len(trace.events("sample")) == 55


def test_a_trace_of_format_3_keeps_its_waits_arguments_and_requests():
    """The workloads `blockers` and `decoded`, then three direct reads by dd, in a guest."""
    trace = Trace(FIXTURES / "format-3-waits.pftrace")
    report = trace.report()
    assert report["complete"] and len(report["waits"]) == 112
    for thread, kind, name in [
        ("flock", "file_lock", "/tmp/w/flock"),
        ("full", "pipe", "pipe:[206]"),
        ("tcp6", "socket", "[::1]:44011"),
        ("mutex", "mutex", "ledger"),
    ]:
        row, _ = longest_wait_of(report, thread)
        assert (row["kind"], row["name"]) == (kind, name)
        assert row["ended_by"][0]["name"] == f"{thread}-end"
    assert_held(trace)
    assert [(row["name"], row["requests"]) for row in report["disks"]] == [("nvme0n1", 3)]
    assert {row["peer"]: row["failed"] for row in report["connections"]}["127.0.0.1:39919"] == 1
    printed = weft("print", trace.path).stdout
    assert 'renameat2(3</tmp/w/d>, "first", AT_FDCWD, "second", RENAME_NOREPLACE) = 0' in printed
    assert "connect(7<TCP>, 127.0.0.1:39919) = -1 ECONNREFUSED" in printed
    with skippable():
        assert trace.ask(
            "select count(*) from slice where name glob 'sys_*'",
            "select dur / 1000000 from slice where category = 'wait' and name glob '*/tmp/w/flock'",
        ) == [[(156,)], [(441,)]]


def test_the_fixture_of_stacks():
    trace = Trace(FIXTURES / "format-3-stacks.pftrace")
    functions = by_name(trace.report()["functions"])
    total = functions["total"]
    assert (total["qualified_name"], total["file"], total["line"]) == (
        "Shop.total",
        "/tmp/w/job.py",
        4,
    )
    assert (functions["serve"]["blocked_line"], functions["serve"]["blocked_for"]) == (6, "pipe")
    samples = trace.events("sample")
    [waking] = [sample for sample in samples if sample["woke"] == 13]
    assert len(samples) == 9 and "/tmp/w/job.py:12p;" in waking["places"]
    assert any(re.search(r":\d+i;", sample["places"]) for sample in samples)
    assert sum(trace.stacks().values()) == 6


def test_the_manuals_sql_gives_rows(lab):
    recipes = re.findall(r"```sql\n(.*?)\n```", (judge.ROOT / "docs/perfetto.md").read_text(), re.S)
    answers = lab.record("--", BUILD / "demo-workload").ask(*recipes)
    assert len(answers) >= 3 and all(answers)
