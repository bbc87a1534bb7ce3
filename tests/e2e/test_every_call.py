"""Each call of a probed function is in the trace once, with its true length, or else is counted."""

import pytest
from harness import WEFT, Trace, arg, by_name
from skips import skippable

COUNTS = "select name, count(*) from slice where category = 'function' group by 1 order by 1"
HELD = ["--min-duration", "1ns"]
CLONED = ["scale", "jumps", "calls"]


def probes(names, items=""):
    return [word for name in names for word in ("-f", name + items)]


@pytest.mark.parametrize(
    ("options", "items"),
    [
        ([], ""),
        (HELD, ""),
        (["--stacks"], ""),
        ([], "@entry"),
        ([], "@uretprobe"),
        (HELD, "@uretprobe"),
    ],
)
def test_clones_and_parts_count_once_under_their_functions_name(lab, options, items):
    trace = lab.record(*options, *probes(CLONED, items), "--", lab.build("clones.c"))
    assert "never fired" not in trace.stderr
    assert trace.reported("spans") == {"calls": 40, "jumps": 30, "scale": 30}
    with skippable():
        counts, [(unfinished,)] = trace.ask(
            COUNTS, f"select count({arg('unfinished')}) from slice where category = 'function'"
        )
        assert counts == [("calls", 40), ("jumps", 30), ("scale", 30)] and unfinished == 0


def test_a_clone_has_no_arguments_unless_it_is_asked_for_by_name(lab):
    program = lab.build("clones.c")
    values = (
        f"select name, {arg('arg1')}, count(*) from slice where name glob 'scale*' group by 1, 2"
    )
    trace = lab.record("-f", "scale@arg1", "--", program)
    with skippable():
        assert trace.rows(values) == [("scale", None, 20), ("scale", 7, 10)]
    assert "scale.isra.0 have no arguments" in trace.stderr
    trace = lab.record("-f", "scale.isra.0@arg1", "--", program)
    assert [begin["arg1"] for begin in trace.begins("scale.isra.0")] == [1] * 10
    with skippable():
        assert trace.rows(values) == [("scale.isra.0", 1, 10)]


def test_an_option_that_adds_no_probe_is_warned_of(lab):
    trace = lab.record(*probes(["jumps", "jumps.part.0", "calls"]), "--", lab.build("clones.c"))
    assert trace.stderr.count("is ignored") == 1 and "-f jumps.part.0 is ignored" in trace.stderr


@pytest.mark.parametrize("options", [[], HELD])
def test_calls_below_the_kernels_return_probes_are_counted(lab, options):
    trace = lab.record(*options, "-f", "dispatch", "--", lab.build("open_calls.c"), "chain", 100)
    report = trace.report()
    span = by_name(report["spans"])["dispatch"]
    assert (span["count"], span["unfinished"]) == (64, 0)
    assert report["left_out"]["deep_returns"] == report["lost"]["probes"] == 36


def test_spans_too_deep_are_counted_in_the_trace(lab):
    trace = lab.record("-f", "descend", "--", lab.build("calls.c"), "descend", 300)
    assert trace.report()["lost"]["probes"] == 50
    with skippable():
        left_out = f"select total({arg('count')}) from slice where name = 'deep_spans'"
        assert trace.ask(COUNTS, left_out) == [[("descend", 250)], [(50,)]]


def test_held_spans_too_deep_are_counted_and_leave_room_for_their_caller(lab):
    program = lab.build("calls.c")
    trace = lab.record(*HELD, *probes(["main", "descend"]), "--", program, "descend", 1500)
    report = trace.report()
    reported = by_name(report["spans"])["descend"]["count"]
    assert 240 <= reported < 250 and report["left_out"]["deep_spans"] == 1500 - reported
    with skippable():
        counts, [(deepest, endless)] = trace.ask(
            COUNTS, "select max(depth), sum(dur < 0) from slice where category = 'function'"
        )
        [(_, shown), caller] = counts
        assert 240 <= shown == deepest < 250 and caller == ("main", 1) and endless == 0
        assert shown == reported


@pytest.mark.parametrize(("threads", "left_out"), [(100, 0), (330, 330 * 200 - 65536)])
def test_open_calls_are_held_or_counted(lab, threads, left_out):
    command = [lab.build("open_calls.c"), "crowd", threads, 200]
    report = lab.record("--min-duration", "50ms", "-f", "nest", "--", *command).report()
    assert report["left_out"]["open_spans"] == report["lost"]["probes"] == left_out
    assert by_name(report["spans"])["nest"]["count"] == threads * 200 - left_out


def test_calls_that_threads_leave_behind_do_not_use_up_the_room(lab):
    command = [lab.build("open_calls.c"), "quitters"]
    report = lab.record("--min-duration", "1s", "-f", "nest", "--", *command).report()
    assert by_name(report["spans"])["nest"]["count"] == 1 and report["lost"]["probes"] == 0


@pytest.mark.parametrize(
    ("how", "reason"), [("exit", "thread exited"), ("exec", "program replaced by exec")]
)
def test_a_long_call_that_never_returns_is_kept(lab, how, reason):
    trace = lab.record(
        "--min-duration", "100ms", "-f", "nest", "--", lab.build("open_calls.c"), how
    )
    assert trace.reported("spans") == {"nest": 3}
    with skippable():
        rows = trace.rows(
            f"select depth, dur >= 2e8, {arg('unfinished')} from slice where name = 'nest'"
        )
        assert sorted(rows) == [(depth, 1, reason) for depth in range(3)]


@pytest.mark.parametrize("options", [[], HELD])
def test_another_recordings_return_probe_changes_nothing(lab, options):
    program, inner = lab.build("calls.c"), lab.folder / "inner.pftrace"
    outer = lab.record(
        *("-f", f"{program}:descend@uretprobe", "--"),
        *(WEFT, "record", "-o", inner, *options, "-f", "descend@ret", "--", program, "descend", 20),
    )
    assert outer.reported("spans") == Trace(inner).reported("spans") == {"descend": 20}
    with skippable():
        whole = f"select count(*) from slice where name = 'descend' and {arg('unfinished')} is null"
        assert outer.value(whole) == Trace(inner).value(whole) == 20
