"""Other programs' Perfetto files."""

import zlib

import browser
import judge
from app_traces import message, perfetto
from harness import THREAD_SLICES, arg, run, weft, workload
from skips import skippable


def test_packets_pass_through_with_new_ids_and_clocks(lab):
    trace = lab.record(
        "--", workload("burst"), "getppid", 3, prefix=["unshare", "-T", "--boottime", "9000"]
    )
    call, clocks = trace.events("begin")[-2], trace.events("clocks")[0]
    now = call.ts - clocks["boot"] + clocks["monotonic"]
    plain = lab.write("a.pb", perfetto(call.tid, now, "first"))
    packed = lab.write(
        "b.pb", message((1, message((50, zlib.compress(perfetto(call.tid, now + 500, "second"))))))
    )
    merged = lab.merge(trace.path, plain, packed)
    assert "Clock: monotonic, as its format says" in merged.stderr
    for judged in (merged, lab.convert(merged.path)):
        with skippable():
            slices, threads, flows, counters = judged.ask(
                f"""select slice.name, tid, ts, dur, {arg("rows")}, extract_arg(slice.arg_set_id, 'source.file_name')
                    from {THREAD_SLICES} where slice.name in ('first', 'second') order by ts""",
                f"select count(*) from thread where tid = {call.tid}",
                """select a.name, b.name from flow join slice a on slice_out = a.id
                    join slice b on slice_in = b.id order by 1""",
                """select name, max(value) from counter join track on track_id = track.id
                    where name glob '* queue' group by 1""",
            )
            assert slices == [
                ("first", call.tid, call.ts + 10_000, 20_000, 7, "main.c"),
                ("second", call.tid, call.ts + 10_500, 20_000, 7, "main.c"),
            ]
            assert threads == [(1,)] and flows == [
                ("first", "first done"),
                ("second", "second done"),
            ]
            assert counters == [("first queue", 5), ("second queue", 5)]


def test_a_torn_file_and_a_malformed_one(lab):
    whole = perfetto(7, 10**9, "work")
    torn = lab.merge(lab.write("torn.pb", whole[:-3]))
    assert "cut short" in torn.stderr
    with skippable():
        assert torn.value("select dur from slice where name = 'work'") == 20_000
    said = weft(
        "merge", lab.write("bad.pb", whole + b"junk"), "-o", lab.folder / "out", status=1
    ).stderr
    assert f"bad.pb: byte {len(whole)}: no packet starts here" in said


def test_chromiums_own_trace_keeps_its_slices(lab):
    path = lab.folder / "chromium.pb"
    options = [
        "--trace-startup=toplevel,startup",
        "--trace-startup-format=proto",
        f"--trace-startup-file={path}",
    ]
    run(*browser.command(lab), *options, "--trace-startup-duration=0", "--dump-dom", "about:blank")
    sql = f"""select tid, slice.name, count(*), sum(max(dur, 0)),
        count(extract_arg(slice.arg_set_id, 'task.posted_from.file_name'))
        from {THREAD_SLICES} group by 1, 2"""
    problems, before = judge.ask(path, [judge.PROBLEMS, sql])
    after = lab.merge(path).rows(sql, allow=[name for name, _ in problems])
    assert after == before and sum(row[4] for row in after) > 100
