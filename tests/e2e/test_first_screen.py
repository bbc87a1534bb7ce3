"""What Perfetto shows first: processes with their lifetimes, and only counters that change."""

import os
import signal
from collections import defaultdict

import browser
import judge
import pytest
from harness import WEFT, Trace, arg, wait_until, workload
from hosts import make_hosts
from skips import skippable

FIXTURES = judge.ROOT / "tests/fixtures"
LIFETIMES = f"""select pid, slice.name, ts, dur, {arg("command")}, {arg("began")}, {arg("unfinished")}
    from slice join process_track on track_id = process_track.id join process using (upid)
    where category = 'process' order by ts"""
OVERVIEW = f"""select {arg("pid")}, slice.name, ts, dur, depth, track_id from slice
    where category = 'overview' order by ts"""
NOTES = f"""select name, {arg("began")}, {arg("unfinished")}, dur > 0 from slice
    where category = 'process' order by name"""
COUNTERS = """select name, min(value), max(value) from counter
    join counter_track on track_id = counter_track.id group by track_id"""
UNCHANGED = """select substr(slice.name, 1, instr(slice.name, ':') - 1), substr(key, 7), real_value
    from slice join args using (arg_set_id) where category = 'metrics'"""
MEMORY, PAGING = 1, 2
JOBS = "for n in 1 2 3; do /bin/sleep 0.0$n & done; wait; /bin/echo 'two words' >/dev/null; :"


def record(lab, *args, **options):
    """Other programs' marks would add counters, flows and threads."""
    return lab.record("--marks", "targets", *args, **options)


@pytest.mark.parametrize("options", [[], ["--sched", "none"]])
def test_each_process_has_its_life_and_its_command(lab, options):
    trace = record(lab, *options, "--", "sh", "-c", JOBS)
    assert trace.reported("spans") == {}
    found = {e.tid: e.ts for e in reversed(trace.events("thread")) if e["traced"]}
    ended = {e.tid: e.ts for e in trace.events("thread_end")}
    lives, overview, [(processes,)] = trace.ask(
        LIFETIMES,
        OVERVIEW,
        f"select count(*) from process where pid in ({','.join(map(str, found))})",
    )
    assert processes == len(found) == 5
    assert {(pid, ts - 1, ts + dur) for pid, _, ts, dur, *_ in lives} == {
        (pid, found[pid], ended[pid]) for pid in found
    }
    assert [(row[1], row[4], row[6]) for row in lives[1:]] == [
        *((f"sleep 0.0{n}", f"/bin/sleep 0.0{n}", None) for n in (1, 2, 3)),
        ("echo two words", "/bin/echo two words", None),
    ]
    assert {row[5] for row in lives} == {None}
    assert [row[:4] for row in overview] == [row[:4] for row in lives]
    assert {row[4] for row in overview} == {0}
    at_once = max(sum(a[2] <= b[2] <= a[2] + a[3] for a in lives) for b in lives)
    assert len({row[5] for row in overview}) == at_once


def test_lifetimes_do_not_double(lab):
    trace = record(lab, "--", "sh", "-c", JOBS)
    copy = lab.convert(lab.convert(trace.path, name="first.pftrace").path)
    assert copy.untied_events() == trace.untied_events()
    assert copy.rows(LIFETIMES) == trace.rows(LIFETIMES)
    assert lab.merge(trace.path, copy.path).rows(NOTES) == trace.rows(NOTES)


def test_a_withheld_command_stays_withheld(lab):
    trace = record(lab, "--no-cmdline", "--compress", "none", "--", "sh", "-c", JOBS)
    assert b"two words" not in trace.path.read_bytes()
    assert "two words" not in lab.convert(trace.path, name="t.json").path.read_text()
    names = ["sh", "sleep", "sleep", "sleep", "echo"]
    assert [(row[1], row[4]) for row in trace.rows(LIFETIMES)] == [(name, None) for name in names]


def test_a_long_command_is_cut_between_characters(lab):
    trace = record(lab, "--", "sh", "-c", f"/bin/true x{'é' * 200}; :")
    [(_, name, _, _, command, *_)] = trace.rows(LIFETIMES)[1:]
    assert name == f"true x{'é' * 123}..." and command == f"/bin/true x{'é' * 200}"


def test_a_piece_says_which_ends_it_did_not_see(lab):
    trace = record(lab, "--", "sh", "-c", "sleep 0.4; sleep 0.41; :")
    start = trace.events("header")[0].ts
    first, second = (e.ts - start + 200_000_000 for e in trace.begins("sys_clock_nanosleep"))
    piece = lab.convert(trace.path, "--from", f"{first}ns", "--to", f"{second}ns")
    # The shell neither begins nor ends there.
    assert piece.rows(NOTES) == [
        ("sleep 0.4", "earlier", None, 1),
        ("sleep 0.41", None, "still alive", 0),
    ]


def test_rotated_pieces_merge_into_one_life(lab):
    record(lab, "--rotate-time", "100ms", "--", "sh", "-c", "sleep 0.9; :")
    parts = lab.parts()
    of_sleep = NOTES.replace("order by", "and name glob 'sleep*' order by")
    assert len(parts) > 2 and [row for part in parts for row in part.rows(of_sleep)] == [
        ("sleep 0.9", None, "still alive", 0),
        ("sleep 0.9", "earlier", None, 1),
    ]
    merged = lab.merge(*(part.path for part in parts))
    assert merged.rows(of_sleep) == [("sleep 0.9", None, None, 1)]


def test_a_flight_recorders_dump_has_each_life_once(lab):
    record(lab, "--flight", "1h", "--", "sh", "-c", "sleep 0.3; /bin/true; :")
    [dump] = lab.folder.glob("*.pftrace")
    assert [row[0] for row in Trace(dump).rows(NOTES)] == [
        "sh -c sleep 0.3; /bin/true; :",
        "sleep 0.3",
        "true",
    ]


def test_a_life_ends_unfinished_with_its_recording(lab):
    shell = lab.spawn_ready("sh", "-c", "echo ready; read go; cat; :")
    recorder = lab.start("--marks", "targets", "-p", shell.pid)
    shell.stdin.write("\nready\n")
    shell.stdin.flush()
    assert shell.stdout.readline() == "ready\n"
    early = lab.finish(recorder, signal.SIGINT).path.rename(lab.folder / "early")
    merged = lab.merge(early, record(lab, "--", "true").path)
    assert merged.rows(NOTES)[0] == ("cat", None, "no longer traced", 1)


def test_converting_a_torn_trace_draws_what_was_alive(lab):
    shell = lab.spawn_ready("sh", "-c", "echo ready; read go; cat; :")
    recorder = lab.start("--compress", "none", "-p", shell.pid)
    shell.stdin.write("\n")
    shell.stdin.flush()
    wait_until(lambda: b"/cat" in lab.path.read_bytes(), "cat to be in the file")
    size = lab.path.stat().st_size
    wait_until(lambda: lab.path.stat().st_size > size, "the next chunk")
    torn = lab.finish(recorder, signal.SIGKILL, status=-signal.SIGKILL)
    assert not torn.is_complete()
    copy = lab.convert(torn.path)
    assert not copy.is_complete()
    assert copy.rows(NOTES) == [("cat", None, "still alive", 0)]


def test_each_host_has_its_own_overview(lab):
    make_hosts(lab, 2, 1)
    assert lab.merge("run").rows(
        """select parent.name, count(*) from slice join track on track_id = track.id
        join track parent on track.parent_id = parent.id where category = 'overview' group by 1"""
    ) == [("Processes [node0000]", 1), ("Processes [node0001]", 1)]


def test_an_earlier_releases_trace_gains_lifetimes(lab):
    old = Trace(FIXTURES / "format-1.pftrace")
    copy = lab.convert(old.path)
    assert copy.report()["spans"] == old.report()["spans"]
    traced = {e["pid"] for e in old.events("thread") if e["traced"]}
    assert sorted(row[0] for row in copy.rows(LIFETIMES)) == sorted(traced)


def test_each_gauge_is_a_counter_that_changes_or_is_named_as_unchanged(lab):
    trace = record(lab, "--interval", "20ms", "--", workload("resources"), "file")
    readings = defaultdict(list)
    for event in trace.events("metrics"):
        readings[event["group"]].append(event)
    counters, unchanged = trace.ask(COUNTERS, UNCHANGED)
    assert counters and all(low < high for _, low, high in counters)
    ranges = {name.rsplit(" (", 1)[0]: (low, high) for name, low, high in counters}
    flat = {f"{device} {gauge}": (value, value) for device, gauge, value in unchanged}
    assert not ranges.keys() & flat.keys()
    for index, gauge in enumerate(["used", "cached", "dirty"]):
        values = [event[f"value{index}"] for event in readings[MEMORY]]
        assert (ranges | flat)[f"Memory {gauge}"] == (min(values), max(values))
    if not any(event["value5"] for event in readings[PAGING]):
        assert flat["Paging swap out"] == (0, 0)


def test_one_reading_is_shown_without_any_counter(lab):
    trace = record(lab, "--interval", "60s", "--", "sleep", "0.05")
    [memory] = [event for event in trace.events("metrics") if event["group"] == MEMORY]
    counters, unchanged = trace.ask(COUNTERS, UNCHANGED)
    assert counters == [] and ("Memory", "used", memory["value0"]) in unchanged
    # The reading came after the command had gone, and so says nothing of it.
    assert ("Targets", "RSS", 0) not in unchanged


def test_the_path_comes_first_and_the_processes_fit_the_screen(lab):
    trace = record(lab, "--interval", "20ms", "--", workload("family"))
    drawn = lab.merge(trace.path, command="why", name="drawn.pftrace")
    with skippable():
        judge.require_shell()
        [groups] = judge.ask(
            drawn.path,
            [
                """include perfetto module viz.summary.track_event;
                select name from _track_event_tracks_ordered_groups where has_children
                and parent_id is null and upid is null and utid is null order by order_id"""
            ],
        )
        assert groups[0] == ("Critical path",) and ("Processes",) in groups
    judge.require_wasm()
    server = lab.spawn(WEFT, "open", drawn.path, "--no-browser", "--ui", os.environ["PERFETTO_UI"])
    tab = browser.Tab(lab, server.stdout.readline().strip())
    script = """[...document.querySelectorAll('.track-shell h1, .track-group-panel h1')]
        .map(title => title.textContent)"""
    wait_until(lambda: "Misc Global Tracks" in (tab.evaluate(script) or []), "the tracks")
    # A kernel thread is there if it happened to wake a traced one.
    ignored = [*(f"Cpu {cpu}" for cpu in range(os.cpu_count())), "Kernel threads"]
    ignored += [f"CPU {part} (%)" for part in ("user", "system", "iowait", "irq", "steal")]
    titles = [title for title in tab.evaluate(script) if title not in ignored]
    assert titles[:4] == ["Critical path", "Processes", "Ftrace Events", "Misc Global Tracks"]
    assert int(titles[4].split()[-1]) in {e.tid for e in trace.events("process")}
    bottom = f"""[...document.querySelectorAll('.track-group-panel h1')]
        .find(title => title.textContent === {titles[4]!r}).getBoundingClientRect().bottom"""
    assert tab.evaluate(bottom) < 700 + 30 * os.cpu_count()
