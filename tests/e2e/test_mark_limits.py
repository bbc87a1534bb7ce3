"""Marks past their limits, and marks that are lost."""

import re
import signal

import judge
import pytest
from harness import arg, by_name, freeze, go, run, workload
from skips import skippable

[MANUALS_CODE] = re.findall(
    r"```python\n(.*?)\n+mark\(BEGIN", (judge.ROOT / "docs/marks.md").read_text(), re.S
)


def marking(code):
    return ["taskset", "-c", "0", "/usr/bin/python3", "-u", "-c", f"{MANUALS_CODE}\n{code}"]


def test_endless_names_leave_room_for_others(lab):
    code = """
for i in range(17000):
    mark(INSTANT, f'item {i}'); mark(COUNTER, f'gauge {i:x}0')
    mark(BEGIN, f'step {i}'); mark(END, f'step {i}')
mark(BEGIN, 'epoch 1'); mark(INSTANT, 'flush'); mark(COUNTER, 'rows'); mark(END, 'epoch 1')"""
    trace = lab.record("--syscalls", "none", "--marks", "targets", "--", *marking(code))
    with skippable():
        late, last, counters = trace.ask(
            "select name from slice where name in ('epoch 1', 'flush') order by ts",
            f"select name, dur > 0 from slice where {arg('name')} = 'step 16999'",
            "select count(*) from counter_track where name = 'rows'",
        )
        assert late == [("epoch 1",), ("flush",)] and counters == [(1,)]
        assert last == [("(too many names)", 1)]
    left_out = trace.report()["left_out"]
    assert left_out["mark_names"] == 2 * left_out["refused_marks"] == 2 * (17000 - 16384)


def test_operations_that_never_finish_make_way(lab):
    code = """
mark(SUBMIT, 'whole run')
for i in range(8200): mark(SUBMIT, 'never done', i)
mark(SUBMIT, 'late'); mark(BEGIN, 'late phase'); mark(END, 'late phase')
mark(DONE, 'late'); mark(DONE, 'whole run')"""
    trace = lab.record("--syscalls", "none", "--marks", "targets", "--", *marking(code))
    report = trace.report()
    assert {row["name"]: row["count"] - row["unfinished"] for row in report["operations"]} == {
        "never done": 0,
        "whole run": 1,
        "late": 1,
    }
    assert [phase["name"] for phase in report["phases"]] == ["late phase"]
    assert report["left_out"]["open_marks"] == 10


def test_a_mark_that_cannot_be_read_is_counted(lab):
    code = "_prctl(15, b'python3', ctypes.c_ulong(0x77656674), None); mark(99, 'x'); mark(END, 'x')"
    left_out = lab.record("--marks", "targets", "--", *marking(code)).report()["left_out"]
    assert (left_out["refused_marks"], left_out["unmatched_marks"]) == (2, 1)


def test_only_what_lost_a_mark_ends_at_the_gap(lab):
    code = """
import time
def pause(): print('ready'); input()
mark(BEGIN, 'run'); mark(BEGIN, 'step'); mark(SUBMIT, 'request'); pause()
for i in range(2000): mark(INSTANT, 'filler')
mark(END, 'step'); mark(DONE, 'request'); pause()
time.sleep(0.3); mark(BEGIN, 'step'); mark(END, 'step'); mark(END, 'run')"""
    options = ["--buffer-size", "16K", "--syscalls", "none", "--marks", "targets"]
    weft = lab.start(*options, "--", *marking(code))
    assert weft.stdout.readline() == "ready\n"
    freeze(weft)
    go(weft)
    weft.send_signal(signal.SIGCONT)
    weft.stdin.write("\n")
    trace = lab.finish(weft)
    first_step = next(phase for phase in trace.report()["phases"] if phase["name"] == "step")
    assert first_step["unfinished"]
    with skippable():
        slices, gaps = trace.ask(
            f"""select name, {arg("unfinished")}, ts + dur from slice
            where category in ('phase', 'operation') order by ts""",
            "select ts from slice where name = 'Lost events'",
            allow=["ftrace_cpu_has_data_loss"],
        )
        assert [row[:2] for row in slices] == [
            ("run", None),
            ("step", "events lost"),
            ("request", "events lost"),
            ("step", None),
        ]
        # An earlier gap may have lost only filler: each CPU has its own, and a short record ends one.
        gap_begins = slices[1][2]
        assert (gap_begins,) in gaps
        assert first_step["start_ns"] + first_step["duration_ns"] == gap_begins


@pytest.mark.parametrize(("whose", "expected"), [("user", {"run"}), ("targets", set())])
def test_marks_chooses_whether_the_callers_other_processes_count(lab, whose, expected):
    weft = lab.start(
        "--marks", whose, "--", *marking("mark(BEGIN, 'own'); print('ready'); input()")
    )
    assert weft.stdout.readline() == "ready\n"
    run(workload("marked"))
    weft.stdin.write("\n")
    assert set(by_name(lab.finish(weft).report()["phases"])) == {"own"} | expected
