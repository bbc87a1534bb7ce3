import re
import shutil
import signal

import judge
import pytest
from harness import THREAD_SLICES, WEFT, Trace, arg, run, workload
from skips import skippable

PHASES = "select name, ts, ts + dur from slice where category = 'phase' order by ts"
PHASE_NAMES = "select name from slice where category = 'phase' and dur > 0 order by ts"


def assert_phases(trace, *names):
    phases = sorted(trace.report()["phases"], key=lambda phase: phase["start_ns"])
    assert tuple(phase["name"] for phase in phases) == names
    with skippable():
        assert trace.rows(PHASE_NAMES) == [(name,) for name in names]


@pytest.mark.parametrize(
    "target", [[], ["-a", "--no-cmdline"], ["--sched", "none", "--syscalls", "none"]]
)
def test_phases_from_a_script_nest_and_overlap(lab, target):
    steps = [
        "begin all",
        "begin load 1",
        "begin load two",
        "end load 1",
        "counter rows -1.5",
        "instant flush",
        "end load two",
        "end all",
    ]
    script = "; ".join(f"{WEFT} mark {step}" for step in steps)
    trace = lab.record(*target, "--", "sh", "-ec", script)
    assert [event["value"] for event in trace.events("counter") if event["name"] == "rows"] == [
        -1.5
    ]
    with skippable():
        phases, counter, instant = trace.ask(
            PHASES,
            "select value from counter join counter_track on track_id = counter_track.id where name = 'rows'",
            f"select dur, {arg('tid')} > 0 from slice where name = 'flush'",
        )
        whole, first, second = phases
        assert [phase[0] for phase in phases] == ["all", "load", "load"]
        assert whole[1] < first[1] < second[1] < first[2] < second[2] < whole[2]
        assert counter == [(-1.5,)] and instant == [(0, 1)]


@pytest.mark.parametrize("options", [[], ["--syscalls", "none"], ["--min-duration", "1ms"]])
def test_spans_and_an_operation_from_c(lab, options):
    trace = lab.record(*options, "--", workload("marked"))
    assert trace.reported("spans") == {"outer": 1, "inner": 1}
    with skippable():
        spans, operation, flows = trace.ask(
            f"""select slice.name, depth, thread.name from {THREAD_SLICES}
            where category = 'mark' and dur > 0 order by ts""",
            "select name, depth, dur / 1000000 from slice where category glob 'operation*' order by ts",
            """select a.name, b.name, (select thread.name from thread_track join thread using (utid)
            where thread_track.id in (a.track_id, b.track_id)) from flow
            join slice a on a.id = slice_out join slice b on b.id = slice_in order by b.ts""",
        )
        assert spans == [("outer", 0, "marked"), ("inner", 1, "marked")]
        assert [row[:2] for row in operation] == [
            ("reshard", 0),
            ("waiting for input", 1),
            ("producing output", 1),
        ]
        assert operation[1][2] >= 30 and operation[2][2] >= 20
        assert flows == [
            ("submit reshard", "waiting for input", "marked"),
            ("waiting for input", "input-ready reshard", "feeder"),
            ("input-ready reshard", "producing output", "feeder"),
            ("producing output", "done reshard", "finisher"),
        ]


def test_a_span_holds_its_syscalls(lab):
    parent = (
        "select name from slice where id = (select parent_id from slice where name = 'sys_getppid')"
    )
    assert lab.record("--", workload("marked")).value(parent) == "inner"


def test_the_manuals_python_marks_at_the_right_time(lab):
    [code] = re.findall(r"```python\n(.*?)```", (judge.ROOT / "docs/marks.md").read_text(), re.S)
    code += """import time
now = lambda: print(time.clock_gettime_ns(time.CLOCK_BOOTTIME))
now(); mark(BEGIN, 'timed'); now(); mark(END, 'timed'); now()"""
    trace = lab.record("--", "/usr/bin/python3", "-c", code)
    (before,), (between,), (after,) = trace.output_rows()
    [phase] = [row for row in trace.report()["phases"] if row["name"] == "timed"]
    assert before < phase["start_ns"] < between < phase["start_ns"] + phase["duration_ns"] < after
    with skippable():
        _, begin, end = trace.rows(PHASES)[-1]
        assert before < begin < between < end < after


def test_whose_marks_are_taken(lab):
    """The caller's and COMMAND's, whatever the target. Not another user's."""
    lab.folder.chmod(0o755)
    weft_copy = shutil.copy(WEFT, lab.folder)
    idle = lab.spawn("sleep", "100")

    def phase(name):
        return [
            "sh",
            "-c",
            f"{weft_copy} mark begin {name}; {weft_copy} mark end {name}; echo ready; cat",
        ]

    weft = lab.start("-p", idle.pid, "--user", "nobody", "--", *phase("command"))
    assert weft.stdout.readline() == "ready\n"
    run("unshare", "-pf", *phase("caller"), input="")
    run("setpriv", "--reuid", 54321, *phase("stranger"), input="")
    assert_phases(lab.finish(weft), "command", "caller")


def test_two_recordings_both_get_a_mark(lab):
    idle = lab.spawn("sleep", "100")
    paths, wefts = [lab.folder / "a", lab.folder / "b"], []
    for lab.path in paths:
        wefts.append(lab.start("-p", idle.pid))
    run(workload("marked"))
    for weft, path in zip(wefts, paths, strict=True):
        lab.finish(weft, signal.SIGINT)
        assert_phases(Trace(path), "run")


def test_a_flood_of_odd_marks_is_bounded(lab):
    trace = lab.record("--syscalls", "none", "--", workload("marked"), "flood")
    assert "marks were refused" in trace.stderr
    with skippable():
        [(longest, phases)] = trace.rows(
            "select max(length(name)), sum(category = 'phase') from slice"
        )
        assert longest <= 150 and phases > 8192


def test_without_a_recording_marks_succeed_and_mistakes_do_not():
    assert run(workload("marked")).returncode == run(WEFT, "mark", "begin", "x").returncode == 0
    for words in (
        [],
        ["start", "x"],
        ["begin"],
        ["counter", "x"],
        ["counter", "x", "many"],
        ["instant", "x", "1"],
    ):
        assert run(WEFT, "mark", *words).returncode == 2
