"""The subjects, outputs and refusals of `weft why`, and the path in `report` and `compare`."""

import json
import os
import re

import browser
import judge
import pytest
from harness import BUILD, WEFT, Trace, by_name, run, wait_until, weft, workload
from paths import MS, on_path, opening, record_scene
from pytest import approx

FIXTURES = judge.ROOT / "tests/fixtures"
HOSTILE = "<img src=x>\x1b[31m" + "long" * 25


def record_phases(lab, load_s=0.2, name="test.pftrace"):
    lab.path = lab.folder / name
    script = f"""for phase in "load {load_s}" "save 0.05" "save 0.05"; do set -- $phase
        {WEFT} mark begin $1; sleep $2; {WEFT} mark end $1; done
        {WEFT} mark begin "$0"; {WEFT} mark end "$0" """
    return lab.record("--marks", "targets", "--", "sh", "-ec", script, HOSTILE)


def test_phases_by_name_glob_and_window(lab):
    trace = record_phases(lab)
    saves = trace.why("--phase", "save")
    assert len(saves["subjects"]) == 2 and on_path(saves, "sleep") >= 100 * MS
    both = trace.why("--phase", "[ls]*")
    assert [row["name"] for row in both["subjects"]] == ["load", "save", "save"]
    assert opening(trace, "--phase", "[ls]*").startswith("3 phases took")
    later_ns = max(row["start_ns"] for row in saves["subjects"]) - saves["start_ns"]
    assert len(trace.why("--phase", "*a*", "--from", f"{later_ns}ns")["subjects"]) == 1
    done = weft("why", trace.path, "--phase", "load", "--from", "1h", status=1)
    assert "nothing of that between --from and --to" in done.stderr


def test_a_window_cuts_a_command_or_a_thread(lab):
    trace = record_scene(lab, "join")
    [job] = trace.why("--span", "job")["subjects"]
    begin_ns = job["start_ns"] - trace.why()["start_ns"]
    window = ["--from", f"{begin_ns + 50 * MS}ns", "--to", f"{begin_ns + 150 * MS}ns"]
    # In that time the main thread was asleep, though the whole did not wait for that.
    assert on_path(trace.why(*window), "cause") == 100 * MS
    assert on_path(trace.why(*window, "--tid", job["tid"]), "chains") == 100 * MS


def test_functions_are_those_on_the_path(lab):
    trace = record_scene(lab, "compute", 400, 1000, ["--stacks"])
    functions = by_name(trace.why("--span", "job")["functions"])
    assert functions["rebuild_index"]["total_ns"] == approx(400 * MS, rel=0.2)
    assert "stand_by" in trace.frames() and "stand_by" not in functions
    assert re.search(r"cause \d+ +running .* in rebuild_index", opening(trace))
    blocked = by_name(record_scene(lab, "join", options=["--stacks"]).why()["functions"])
    assert blocked["sleep_as_cause"]["blocked_ns"] == approx(300 * MS, rel=0.1)


def test_probed_and_imported_spans(lab):
    program = lab.write("chains", workload("chains").read_bytes())
    program.chmod(0o755)
    trace = lab.record("-f", "data", "--min-duration", "10ms", "--", program, "data", 300, 200)
    answer = trace.why("--span", "data")
    assert on_path(answer, "cause") >= 300 * MS
    [call] = answer["subjects"]
    event = {"ph": "X", "name": "step", "pid": call["tid"], "tid": call["tid"]}
    event |= {"ts": call["start_ns"] / 1000, "dur": call["duration_ns"] / 1000}
    merged = lab.merge(trace.path, "--clock", "boottime", lab.write("app.json", [event]))
    assert on_path(merged.why("--span", "step"), "cause") == approx(
        on_path(answer, "cause"), rel=0.01
    )


def test_a_missing_subject_gets_the_names_that_exist_whole(lab):
    trace = record_phases(lab)
    for option in ("--phase", "--span"):
        stderr = weft("why", trace.path, option, "lod", status=1).stderr
        assert "named 'lod'" in stderr and "\n  load\n  save\n" in stderr
        assert HOSTILE.replace("\x1b", "\\x1b") in stderr
    assert "\n  wait4\n" in weft("why", trace.path, "--syscall", "x", status=1).stderr
    assert re.search(r"\n  \d+ sleep\n", weft("why", trace.path, "--tid", 1, status=1).stderr)
    assert "\x1b" not in weft("why", trace.path, "--phase", "<*").stdout


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--phase", "a", "--span", "b"], "only one of"),
        (["--slowest", "0"], "--slowest"),
        (["--tid", "x"], "not a thread id"),
        (["--from", "2s", "--to", "1s"], "later than --from"),
        (["-o", "-"], "standard output"),
        (["second"], "one trace"),
    ],
)
def test_bad_options(options, cause):
    assert cause in weft("why", FIXTURES / "format-3.pftrace", *options, status=2).stderr


def test_without_scheduling_events_lengths_are_known_and_paths_are_not(lab):
    trace = record_scene(lab, "join", 100, 50, ["--sched", "none"])
    for options in ([], ["--span", "job"]):
        answer = trace.why(*options)
        assert answer["time_ns"]["other"] == answer["total_ns"] >= 100 * MS
        assert "no scheduling events" in answer["warnings"][0]


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_format_gets_a_path_and_the_reason_for_what_it_lacks(version):
    answer = json.loads(weft("why", FIXTURES / f"format-{version}.pftrace", "--json").stdout)
    assert answer["time_ns"]["running"] > 0 and answer["threads"]
    assert f"has format {version}" in answer["warnings"][0]


def test_switches_that_the_kernel_hid_are_warned_of(lab):
    assert run(BUILD / "sanitized/tests/e2e/fake_trace", 64, lab.path).returncode == 0
    trace = Trace(lab.path)
    [warning] = [line for line in trace.report()["warnings"] if "hidden by the kernel" in line]
    assert warning in json.loads(weft("why", trace.path, "--json").stdout)["warnings"]


def test_a_pipe_gives_the_same_answer(lab):
    trace = record_scene(lab, "join", 50, 20)
    for more in ([], ["-o", lab.folder / "drawn.pftrace"]):
        done = run("sh", "-c", 'cat "$0" | "$@"', trace.path, WEFT, "why", "-", "--json", *more)
        assert json.loads(done.stdout) == trace.why()


def test_the_trace_with_the_path_as_a_track(lab):
    # A thread that preempted its waker could end so short a hop before the waker waits for it.
    trace = lab.record("--", "chrt", "--fifo", "1", workload("chains"), "pipes", 40, 40)
    [job] = trace.why("--span", "job")["subjects"]
    drawn = lab.merge(trace.path, "--span", "job", command="why", name="drawn.pftrace")
    on_track = "from slice join track on track_id = track.id where track.name = 'Critical path'"
    [whole], segments, flows = drawn.ask(
        f"select ts, dur, track.parent_id is not null {on_track} and slice.name = 'path of job'",
        f"select ts, dur, extract_arg(arg_set_id, 'debug.tid') {on_track} and depth = 1 order by ts",
        """select b.ts - a.ts - a.dur, a.track_id = b.track_id from flow
            join slice a on slice_out = a.id join slice b on slice_in = b.id""",
    )
    assert whole == (job["start_ns"], job["duration_ns"], 1)
    assert segments == [(row["start_ns"], row["duration_ns"], row["tid"]) for row in job["path"]]
    hops = sum(a["tid"] != b["tid"] for a, b in zip(job["path"], job["path"][1:], strict=False))
    assert len(flows) == hops > 40 and set(flows) <= {(0, 0), (1, 0)}
    assert drawn.why("--span", "job")["subjects"] == [job]


def test_the_track_adds_no_thread_at_a_birth(lab):
    trace = record_scene(lab, "join", 50, 20)
    drawn = lab.merge(trace.path, command="why", name="drawn.pftrace")
    threads = "select tid, name from thread order by 1"
    assert drawn.rows(threads) == trace.rows(threads)


def test_the_waterfall(lab):
    page = lab.folder / "why.html"
    trace = record_phases(lab)
    weft("why", trace.path, "--phase", "*", "--html", page)
    tab = browser.Tab(lab, page.as_uri())
    wait_until(lambda: tab.evaluate("document.querySelectorAll('table').length"), "the page")
    assert tab.evaluate("document.querySelectorAll('.waterfall').length") == 4
    assert tab.evaluate("document.images.length") == 0
    widths = tab.evaluate("""[...document.querySelector('.waterfall').querySelectorAll('.lane span')]
        .map(bar => [parseFloat(bar.style.width), bar.parentNode.previousSibling.textContent])""")
    assert sum(width for width, _ in widths) == approx(100, abs=0.1)
    assert max(widths)[1].startswith("sleep ")


def test_the_report_opens_with_the_paths(lab):
    trace = record_phases(lab)
    text = weft("report", trace.path).stdout.split("\n\n")[0]
    assert re.search(r"\nsh took \d+ ms. Its critical path:\n  sh \d+ +waited for a child\n", text)
    assert re.search(r"\n  load took \d+ ms: sleep \d+ sleeping 2\d\d ms", text)
    paths = by_name(trace.report()["paths"])
    assert paths["sh"]["time_ns"] == trace.why()["time_ns"]
    assert paths["save"]["time_ns"] == trace.why("--phase", "save")["time_ns"]
    assert [row["name"] for row in trace.report("--phase", "load")["paths"]] == ["load"]


def test_many_small_causes_are_folded_into_their_program(lab):
    trace = lab.record("--syscalls", "none", "--", workload("brood"), 3000)
    [path], [program] = trace.report()["paths"], trace.why()["programs"]
    assert path["time_ns"] == program["time_ns"]
    cause = path["causes"][0]
    assert cause["path_ns"] >= program["time_ns"][cause["part"]] / 2


def test_the_report_does_without_the_path_if_there_is_no_room_for_it(lab):
    trace = lab.record(
        "--syscalls", "none", "--", "taskset", "-c", 0, workload("ping_pong"), 60000, 1
    )
    nowhere = os.environ | {"TMPDIR": str(lab.folder / "missing")}
    assert "critical path is left out" in weft("report", trace.path, env=nowhere).stdout
    assert "TMPDIR" in weft("why", trace.path, env=nowhere, status=1).stderr


def test_compare_says_where_the_path_grew(lab):
    base, new = record_phases(lab, 0.1, "base.pftrace"), record_phases(lab, 0.4, "new.pftrace")
    text = run(WEFT, "compare", base.path, "--vs", new.path).stdout
    assert re.search(r"critical path changed\n  COMMAND: \d+ ms more of sleep sleeping\n", text)
    phases = by_name(
        json.loads(weft("compare", base.path, "--vs", new.path, "--json").stdout)["phases"]
    )
    grown = phases["load"]["path"][0]
    assert (grown["thread"], grown["part"]) == ("sleep", "sleep")
    assert grown["new_ns"] - grown["base_ns"] == approx(300 * MS, rel=0.1)


def test_it_warns_of_what_was_left_out_as_the_report_does(lab):
    events = [{"ph": ph, "name": "a", "ts": 1, "dur": 1, "pid": 1, "tid": 1} for ph in "X?"]
    trace = lab.merge(lab.write("odd.json", events))
    [warning] = trace.report()["warnings"]
    assert warning in trace.why("--span", "a")["warnings"]
