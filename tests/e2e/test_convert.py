"""Other codecs, other formats, and pieces."""

import gzip
import json
import os
from collections import Counter
from pathlib import Path

import browser
import judge
import pytest
from harness import THREAD_SLICES, WEFT, arg, by_name, wait_until, weft, workload
from skips import skippable

ON_CPU = "select count(*) from sched join thread using (utid) where tid != 0"
MEMORY = 1  # a group of metrics
CALLS = (
    f"select thread.name, count(*) from {THREAD_SLICES} where slice.name = 'sys_getppid' group by 1"
)


def record_phases(lab, *options):
    script = f"""{WEFT} mark begin all; sleep 0.3 & {workload("family")}; {WEFT} mark counter depth 7
        {WEFT} mark begin middle; {workload("burst")} getppid 40; {WEFT} mark end middle
        {workload("marked")}; cat "$(printf 'caf\\351')"; wait; {WEFT} mark end all"""
    return lab.record(*options, "--", "sh", "-c", script)


@pytest.mark.parametrize("codec", ["none", "deflate", "zstd:9"])
def test_another_codec_keeps_every_event(lab, codec):
    trace = record_phases(lab, "--irqs", "--stacks")
    copy = lab.convert(trace.path, "--compress", codec)
    assert copy.untied_events() == trace.untied_events()
    with skippable():
        assert copy.ask(CALLS, ON_CPU) == trace.ask(CALLS, ON_CPU)
        if codec != "zstd:9":
            assert judge.ask_wasm(copy.path, [CALLS], PERFETTO_SQL_RAW="1") == [trace.rows(CALLS)]


def test_a_start_past_the_end_of_a_phase_blames_the_phase(lab):
    words = ["--phase", "middle", "--from", "1h", "-o", lab.folder / "out"]
    done = weft("convert", record_phases(lab).path, *words, status=1)
    assert "past the end of the phase" in done.stderr


def test_a_phase_stands_alone(lab):
    trace = record_phases(lab)
    piece = lab.convert(trace.path, "--phase", "middle")
    whole = by_name(trace.report()["phases"])["middle"]
    assert by_name(piece.report()["phases"])["middle"]["time_ns"] == whole["time_ns"]
    with skippable():
        calls, waits, phases, bounds = piece.ask(
            CALLS,
            f"select thread.name, {arg('began')} from {THREAD_SLICES} where slice.name = 'sys_clock_nanosleep'",
            "select name, dur > 0 from slice where category = 'phase' order by 1",
            "select end_ts - start_ts from trace_bounds",
        )
        assert calls == [("burst", 40)] and phases == [("all", 0), ("middle", 1)]
        assert set(waits) <= {("sleep", "before this piece")}
        assert bounds[0][0] < whole["duration_ns"] + 200e6


def test_pieces_hold_what_is_open_and_join_again(lab):
    trace = lab.record("--", "sh", "-c", f"sleep 0.6; {workload('family')}")
    [sleep] = [e for e in trace.events("begin") if e["name"] == "sys_clock_nanosleep"]
    middle = f"{sleep.ts - trace.events('header')[0].ts + 300_000_000}ns"
    early = lab.convert(trace.path, "--to", middle, name="early.pftrace")
    late = lab.convert(trace.path, "--from", middle, name="late.pftrace")
    with skippable():
        asleep = f"""select process.name, {arg("began")}, dur > 0 from {THREAD_SLICES} join process using (upid)
            where slice.name = 'sys_clock_nanosleep'"""
        assert early.rows(asleep) == [("sleep", None, 0)]
        assert late.rows(asleep) == [("sleep", "before this piece", 1)]
    assert by_name(late.report()["threads"])["sleep"]["time_ns"]["sleep"] >= 299e6
    assert lab.merge(late.path, early.path).untied_events()[1:-2] == trace.untied_events()[1:-2]


def test_a_process_filter_keeps_it_and_its_children(lab):
    trace = lab.record("--", workload("family"))
    pid = {row[0]: row[2] for row in trace.output_rows()}["child"]
    piece = lab.convert(trace.path, "-p", pid)
    with skippable():
        assert sorted(piece.rows(CALLS)) == [
            ("child", 300),
            ("child-thread", 400),
            ("grandchild", 500),
        ]
    kept = by_name(piece.report()["threads"])
    assert (
        kept["grandchild"]["time_ns"]["running"]
        == by_name(trace.report()["threads"])["grandchild"]["time_ns"]["running"]
    )
    assert set(kept) == {"child", "child-thread", "grandchild"}


def test_json_has_the_tracks_and_loads_in_catapult(lab):
    trace = record_phases(lab, "--irqs")
    text = lab.convert(trace.path, name="t.json").path.read_bytes().decode("utf-8")
    assert (
        gzip.decompress(lab.convert(trace.path, name="t.json.gz").path.read_bytes()).decode()
        == text
    )
    events = json.loads(text)["traceEvents"]
    begins = Counter(event["name"] for event in events if event["ph"] == "B")
    assert begins["middle"] == 1 and "caf\\\\xe9" in text
    counters = {e["name"] for e in events if e["ph"] == "C"}
    used = {reading["value0"] for reading in trace.events("metrics") if reading["group"] == MEMORY}
    is_listed_as_flat = any(e.get("name", "").startswith("Memory: used ") for e in events)
    assert "depth" in counters and used
    assert ("Memory used (B)" in counters, is_listed_as_flat) == (len(used) > 1, len(used) == 1)
    with skippable():
        assert begins["sys_getppid"] == sum(count for _, count in trace.rows(CALLS))
        assert sum(
            e["ph"] == "B" and "cat" not in e and "args" in e for e in events
        ) == trace.value(ON_CPU)

    with skippable():
        judge.require_wasm()
        [viewer] = Path(os.environ["PERFETTO_UI"]).glob("v*/assets/catapult_trace_viewer.html")
        tab = browser.Tab(lab, viewer.as_uri())
        wait_until(lambda: tab.evaluate("Boolean(tr.importer.Import)"), "the viewer")
        seen = tab.evaluate(f"""(() => {{
            const model = new tr.Model();
            new tr.importer.Import(model).importTraces([{json.dumps(text)}]);
            const slices = model.getAllThreads().flatMap(thread => thread.sliceGroup.slices);
            return [model.importWarnings, slices.filter(slice => slice.title === 'sys_getppid').length];
        }})()""")
        assert seen == [[], begins["sys_getppid"]]


def test_folded_stacks(lab):
    trace = lab.record("--stacks", "--", lab.build("profile.c"), 300, 50)
    lines = lab.convert(trace.path, name="on.folded").path.read_text().splitlines()
    samples = sum(int(line.rsplit(" ", 1)[1]) for line in lines)
    assert samples == sum(not event["blocked"] for event in trace.events("sample"))
    assert any(line.startswith("profile;") and ";main;heavy;spin" in line for line in lines)
    blocked = lab.convert(trace.path, "--blocked", name="off.folded").path.read_text().splitlines()
    [dozed_us] = [int(line.rsplit(" ", 1)[1]) for line in blocked if ";doze;" in line]
    assert dozed_us > 45_000
    with skippable():
        slept_ns = trace.value("select max(dur) from thread_state where state = 'S'")
        assert samples == trace.value("select count(*) from perf_sample")
        assert abs(dozed_us - slept_ns / 1000) < 2


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("--from 1h -o out", 1, "past the end"),
        ("--phase none -o out", 1, "no phase named 'none'"),
        ("-p 1 -o out", 1, "no such process"),
        ("-o out.folded", 1, "record with --stacks"),
        ("-o /dev/full", 1, "No space left"),
        ("--from 2s --to 1s -o out", 2, "--to must be later"),
        ("--compress none -o out.json", 2, ".json.gz"),
        ("", 2, "-o OUTPUT"),
    ],
)
def test_what_cannot_be_done_leaves_the_output_alone(lab, words, status, cause):
    trace = lab.record("--", "true")
    kept = [lab.write(name, "kept") for name in ("out", "out.folded", "out.json")]
    assert (
        cause in weft("convert", trace.path, *words.split(), status=status, cwd=lab.folder).stderr
    )
    assert sorted(lab.folder.iterdir()) == sorted([trace.path, *kept])
    assert {path.read_text() for path in kept} == {"kept"}
