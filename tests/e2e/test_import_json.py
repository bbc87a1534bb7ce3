"""Chrome's trace-event JSON."""

import gzip
import json
import random
import sys

import pytest
from app_traces import EVENTS, event
from harness import THREAD_SLICES, arg, by_name, run, weft
from skips import skippable

SLICES = """select name, ts - (select min(ts) from slice where name != 'Recording'), dur, depth from slice
    where name != 'Recording' order by 2, 4, 1"""


EXPECTED = [
    ("outer", 0, 25000, 0),
    ("twin", 0, 3000, 1),
    ("inner", 1, 1000, 2),
    ("instant", 6001, 0, 1),
    ("async", 7000, 28000, 0),
    ("overlaps", 20000, 10000, 0),
    ("named ids", 45000, 1000, 0),
    ("never ends", 55000, -1, 0),
]


def test_every_kind_of_event_in_any_order(lab):
    shuffled = random.Random(1).sample(EVENTS, len(EVENTS))
    trace = lab.merge(lab.write("app.json", {"traceEvents": shuffled}))
    assert "warning" not in trace.stderr
    for judged in (trace, lab.convert(trace.path)):
        with skippable():
            slices, owner, counters, flows = judged.ask(
                SLICES,
                f"""select process.name, pid, thread.name, tid, {arg("n")}, {arg("ok")} from {THREAD_SLICES}
                    join process using (upid) where slice.name = 'outer'""",
                "select name, value from counter join track on track_id = track.id order by 1",
                "select a.name, b.name from flow join slice a on slice_out = a.id join slice b on slice_in = b.id",
            )
            assert slices == EXPECTED
            assert owner == [("app", 10, "w\u00f6rker \U0001f9f5", 11, 1, 1)]
            assert counters == [("memory free", 2.5), ("memory used", 5)]
            assert flows == [("inner", "named ids")]
    exported = json.loads(lab.convert(trace.path, name="back.json").path.read_text())["traceEvents"]
    [outer] = [item for item in exported if item.get("name") == "outer"]
    assert outer["args"] == {"n": 1, "deep.list[0]": 1.5, "deep.list[1]": "x", "ok": True}


CLEAN = json.dumps({"traceEvents": EVENTS}, ensure_ascii=False, indent=1)
LINES = "".join(json.dumps(item) + ",\n" for item in EVENTS)
SAVED_AS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "blank lines first": ("\n\n\t" + CLEAN).encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16, big-endian, no mark": CLEAN.encode("utf-16-be"),
    "bare array": json.dumps(EVENTS).encode(),
    "unterminated": ("[" + LINES).encode(),
    "trailing comma": ('{"traceEvents": [' + LINES + '], "x": NaN}').encode(),
    "an event a line": LINES.replace(",\n", "\n").encode(),
    "gzip in two members": gzip.compress(CLEAN[:99].encode()) + gzip.compress(CLEAN[99:].encode()),
    "wider than the parser's pieces": CLEAN.replace(",\n", "," + " " * 40_000).encode("utf-16"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_however_it_was_saved(lab, form):
    clean = lab.convert(lab.write("app", CLEAN), name="clean.json").path.read_text()
    other = lab.convert(lab.write("app", SAVED_AS[form]), name="other.json")
    assert other.path.read_text() == clean and "warning" not in other.stderr


def test_epoch_times_keep_their_nanoseconds(lab):
    text = '{"traceEvents": [{"ph": "X", "name": "a", "ts": %s, "dur": 0.003}], "baseTimeNanoseconds": %d}'
    sql = "select cast(ts as text), dur from slice where name = 'a'"
    for ts, base in (("1707417525509335.001", 0), ("5.509335001e6", 1707417520000000000)):
        trace = lab.merge(lab.write("app.json", text % (ts, base)))
        exported = lab.convert(trace.path, name="back.json").path
        content = json.loads(exported.read_text())
        assert content["baseTimeNanoseconds"] == 1707417525 * 10**9
        assert [e["ts"] for e in content["traceEvents"] if e["ph"] in "BE"] == [
            509335.001,
            509335.004,
        ]
        with skippable():
            assert trace.rows(sql) == [(1707417525509335001, 3)]
    again = lab.merge(exported)
    with skippable():
        assert again.rows(sql) == [(1707417525509335001, 3)]


def test_time_unit_and_a_file_bigger_than_the_sorters_memory(lab):
    events = [event("X", "step", -3 * n, dur=2, args={"pad": "x" * 300}) for n in range(60_000)]
    path = lab.write("app.json", events)
    assert run("zstd", "-q", "--rm", path).returncode == 0
    trace = lab.merge("--time-unit", "ms", "app.json.zst")
    assert trace.reported("spans") == {"step": 60_000}
    with skippable():
        sql = "select count(*), sum(dur), max(ts) - min(ts), max(depth) from slice where name = 'step'"
        assert trace.rows(sql) == [(60_000, 120_000 * 10**6, 179_997 * 10**6, 0)]


def test_what_cannot_be_used_is_counted(lab):
    unusable = [
        event("E", "", 1),
        event("X", "a", None),
        event("X", "a", "soon"),
        event("P", "a", 1),
        7,
    ]
    unusable += [event("f", "a", 1, id=1), event("C", "a", 1, args={"v": "many"})]
    text = json.dumps([event("X", "caf@", 5, dur=1), *unusable, event("X", "torn", 9, dur=1)])
    trace = lab.merge(lab.write("app.json", text[:-9].encode().replace(b"@", b"\xe9")))
    for said in (
        "ends with no begin: 1",
        'no usable "ts": 2',
        "samples and objects: 1",
        "one letter: 1",
        "flow ends with no start: 1",
        "not numbers: 1",
        "not in UTF-8",
        "was cut short",
    ):
        assert said in trace.stderr
    with skippable():
        assert trace.rows(SLICES) == [("caf\\xe9", 0, 1000, 0), ("imported", 1000, 0, 0)]
    assert trace.report()["left_out"]["imported"] == len(unusable) + 1


MALFORMED = {
    "line 2, column 11": b'[{"ph": "X"},\n {"ph": 1 2}]',
    "more after the end": b"[] 5 ",
    "nests more than 1024": b"[" * 2000,
    "longer than 16 MiB": b'[{"name": "' + b"x" * 20_000_000,
    'no "traceEvents"': b'{"name": "package"}',
    "holds no event": b"[]",
    "UTF-32": CLEAN.encode("utf-32"),
    "compressed with xz": b"\xfd7zXZ\0",
    "cannot decompress at byte": gzip.compress(CLEAN.encode())[:-8] + b"12345678",
    "not a weft or Perfetto trace": b"hello\n",
    "is empty": b"",
}


@pytest.mark.parametrize("cause", MALFORMED)
def test_malformed_input_is_refused(lab, cause):
    output = lab.write("out.pftrace", "kept")
    said = weft("merge", lab.write("bad.json", MALFORMED[cause]), "-o", output, status=1).stderr
    assert "bad.json" in said and cause in said
    assert output.read_text() == "kept" and len(list(lab.folder.iterdir())) == 2


SLEEPER = """
import json, os, sys, threading, time
def now(): return time.clock_gettime_ns(getattr(time, sys.argv[1])) - int(sys.argv[2])
def work():
    start = now(); time.sleep(0.1); end = now()
    event = {"ph": "X", "name": "nap", "pid": os.getpid(), "tid": threading.get_native_id(),
             "ts": f"{start // 1000}.{start % 1000:03}", "dur": (end - start) / 1000}
    json.dump({"traceEvents": [event], "baseTimeNanoseconds": int(sys.argv[2])}, open("app.json", "w"))
thread = threading.Thread(target=work); thread.start(); thread.join()
"""
ENCLOSED = """select count(*) from slice nap join thread_track a on nap.track_id = a.id, slice call
    join thread_track b on call.track_id = b.id where nap.name = 'nap' and call.name = 'sys_clock_nanosleep'
    and a.utid = b.utid and nap.ts < call.ts and call.ts + call.dur < nap.ts + nap.dur and call.dur > 99e6"""
APART = ["unshare", "-T", "--boottime", "9000"]


@pytest.mark.parametrize(
    ("clock", "base", "inside"),
    [
        ("monotonic", 0, []),
        ("boottime", 0, []),
        ("realtime", 17 * 10**17, []),
        ("realtime", 0, ["unshare", "-pf"]),
    ],
)
def test_a_slice_around_a_sleep_encloses_its_syscall(lab, clock, base, inside):
    trace = lab.record(
        "--", *inside, sys.executable, "-c", SLEEPER, f"CLOCK_{clock.upper()}", base, prefix=APART
    )
    merged = lab.merge(trace.path, "app.json")
    assert f"Clock: {clock}, assumed" in merged.stderr
    with skippable():
        assert merged.value(ENCLOSED) == 1
    assert by_name(merged.report()["spans"])["nap"]["time_ns"]["sleep"] > 99e6


def test_an_unclear_clock_is_asked_for(lab):
    near = ["unshare", "-T", "--boottime", "1"]
    script = '"$@"; sleep 1.2'
    trace = lab.record(
        "--",
        "sh",
        "-c",
        script,
        "sh",
        sys.executable,
        "-c",
        SLEEPER,
        "CLOCK_BOOTTIME",
        0,
        prefix=near,
    )
    said = weft("merge", trace.path, "app.json", "-o", "out", status=1, cwd=lab.folder).stderr
    assert "both the boottime and the monotonic clock" in said
    chosen = lab.merge(trace.path, "--clock", "boottime", "app.json")
    with skippable():
        assert chosen.value(ENCLOSED) == 1
    lab.write("zero.json", [event("X", "first", 0, dur=1)])
    assert (
        "--clock"
        in weft("merge", trace.path, "zero.json", "-o", "out", status=1, cwd=lab.folder).stderr
    )
    merged = lab.merge(trace.path, "--clock", "start", "zero.json")
    with skippable():
        assert (
            merged.value("select ts from slice where name = 'first'")
            == trace.events("header")[0].ts
        )


def test_equal_ids_in_two_files_stay_apart(lab):
    files = [lab.write(f"{name}.json", [event("X", name, 5, dur=1)]) for name in "ab"]
    assert (
        lab.merge(*files).value(
            "select count(distinct track_id) from slice where name in ('a', 'b')"
        )
        == 2
    )
