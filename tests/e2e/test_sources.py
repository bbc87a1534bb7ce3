"""Perfetto shows every source's tracks, and takes a random machine's ties in their order."""

import json
import re
from collections import Counter

import pytest
from harness import BUILD, WEFT, Trace, run
from skips import skippable

# Where births and ends are lost among so few pids, Perfetto may find another parent under one.
LOSS = ("ftrace_cpu_has_data_loss", "process_tracker_parent_pid_changed")
OWN_TRACKS = """select track.name, slice.name, count(*) from slice join track on track_id = track.id
    where track.name = 'reclaim' or track.name glob 'disk*' or track.name glob 'CPU * idle'
    group by 1, 2"""
OWN_COUNTERS = """select name, count(*), sum(value) from counter join track on track_id = track.id
    where name = 'faults' or name glob 'disk* queue' group by 1"""


def title(event):
    owner = f"CPU {event['cpu']}" if event["owner"] == "cpu" else event["owner_name"]
    return f"{owner} {event['track']}".strip()


@pytest.fixture(params=range(4))
def trace(request, tmp_path):
    path = tmp_path / "fake.pftrace"
    done = run(BUILD / "sanitized/tests/e2e/fake_trace", request.param, path)
    assert done.returncode == 0, done.stderr
    return Trace(path)


def test_perfetto_agrees_with_the_reader(trace):
    events = trace.events("source")
    starts = [event for event in events if event["type"] in ("begin", "instant")]
    values = [event for event in events if event["type"] == "counter"]
    assert {event["owner"] for event in starts} == {"thread", "cpu", "device", "cgroup"}
    own = Counter((title(e), e["name"]) for e in starts if e["track"] != "interrupts")
    with skippable():
        slices, counters, interrupts, frequencies, calls = trace.ask(
            OWN_TRACKS,
            OWN_COUNTERS,
            "select count(*) from slice where category = 'irq'",
            """select cpu, count(*), sum(value) from counter join cpu_counter_track track
            on track_id = track.id where name = 'cpufreq' group by 1""",
            "select count(*), sum(dur <= 0) from slice where name glob 'sys_*'",
            allow=LOSS if trace.events("gap_begin") else (),
        )
        assert {(track, name): count for track, name, count in slices} == own
        assert len(counters) == 3 and len(frequencies) == 4
        for name, count, total in counters + [
            (f"CPU {n} frequency", *rest) for n, *rest in frequencies
        ]:
            mine = [event["value"] for event in values if title(event) == name]
            assert (count, total) == (len(mine), sum(mine))
        assert interrupts == [(len(starts) - own.total(),)]
        assert calls == [(sum(trace.reported("syscalls").values()), 0)]


def test_chrome_json_has_a_row_for_each_track(trace, tmp_path):
    assert run(WEFT, "convert", trace.path, "-o", tmp_path / "out.json").returncode == 0
    exported = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    rows = {e["tid"]: e["args"]["name"] for e in exported if e.get("name") == "thread_name"}
    begins = Counter(rows[event["tid"]] for event in exported if event["ph"] == "B")
    counters = Counter(event["name"] for event in exported if event["ph"] == "C")
    events = trace.events("source")
    for kind, titles in (("begin", begins), ("counter", counters)):
        # A thread's title is "NAME TID: TRACK", and its name may change.
        found = Counter(re.sub(r".* (?=\d+: )", "", name, flags=re.S) for name in titles.elements())
        expected = Counter(
            f"{event.tid}: {event['track']}" if event["owner"] == "thread" else title(event)
            for event in events
            if event["type"] == kind
        )
        assert expected and {name: found[name] for name in expected} == expected
