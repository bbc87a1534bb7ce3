"""A file means the same to Perfetto before and after a merge."""

import os
import random

import judge
import pytest
from app_traces import message, packets
from harness import THREAD_SLICES, by_name
from random_traces import BEGIN, END, INSTANT, json_file, perfetto_file, thread_track
from skips import skippable

SEEDS = range(int(os.environ.get("WEFT_IMPORT_SEEDS", "2")))
IMPORTED = "slice.name is not 'Recording' and slice.name is not 'imported'"
QUESTIONS = [
    f"select ts, dur, name, nullif(category, '') from slice where {IMPORTED} order by 1, 2, 3, 4",
    """select ts, value from counter join track on track_id = track.id
        where name != 'thread_time' order by 1, 2""",
    # weft cuts a slice that outlasts its parent as Perfetto would, and counts that in its own way.
    f"select * from ({judge.PROBLEMS}) where name != 'misplaced_end_event'",
]


def agreed_answers(original, merged, *more):
    before = judge.ask(original, [*QUESTIONS, *more])
    assert judge.ask(merged.path, [*QUESTIONS, *more]) == before
    return before


@pytest.mark.parametrize("has_complete", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_perfetto_packets_in_any_order(lab, seed, has_complete):
    on_threads = f"select tid, ts, depth from {THREAD_SLICES} where dur != 0 order by 1, 2"
    original = lab.write("original", perfetto_file(random.Random(seed), has_complete))
    merged = lab.merge(original)
    assert "lost their state: 3" in merged.stderr and "a thread or an id" in merged.stderr
    with skippable():
        slices, *_ = agreed_answers(original, merged, on_threads)
        assert len(slices) > 80


@pytest.mark.parametrize("seed", SEEDS)
def test_json_events_in_any_order(lab, seed):
    original = lab.write("original", json_file(random.Random(seed)))
    merged = lab.merge(original)
    assert "slices that outlast their parent" in merged.stderr
    with skippable():
        slices, *_ = agreed_answers(original, merged)
        assert len(slices) > 100


def instant(ts, *fields):
    return [(8, ts), (11, message((9, INSTANT), (11, 5), *fields))]


def test_a_long_first_packet_drifting_clocks_and_a_flow_id_used_again(lab):
    def clocks(boot, monotonic):
        return [(6, message((1, message((1, 6), (2, boot))), (1, message((1, 3), (2, monotonic)))))]

    names = [(2, message((1, iid), (2, f"name {iid} " + "x" * 99))) for iid in range(1, 2000)]
    place = (4, message((1, 1), (2, "main.c")))
    content = packets(
        [(13, 1), (12, message(*names, place))],
        clocks(1000, 100),
        clocks(5000, 2000),
        [(58, 3), *instant(2100, (10, 1999), (34, 1), (36, 7))],
        [(58, 3), *instant(200, (10, 1), (36, 7))],
        instant(6000, (23, "last of the flow"), (42, 7)),
        instant(7000, (23, "first of another"), (36, 7)),
    )
    flows = "select a.ts, b.ts from flow join slice a on slice_out = a.id join slice b on slice_in = b.id"
    files = "select count(*) from args where string_value = 'main.c'"
    original = lab.write("original", content)
    slices, *_, links, sources = agreed_answers(original, lab.merge(original), flows, files)
    assert [row[0] for row in slices] == [1100, 5100, 6000, 7000]
    assert links == [(1100, 5100), (5100, 6000)] and sources == [(1,)]


def test_the_report_sees_a_slice_whose_end_was_written_first(lab):
    content = packets(
        [(8, 9_000_000), (11, message((9, END), (11, 5)))],
        [(8, 2_000_000), (11, message((9, BEGIN), (11, 5), (23, "work")))],
        [thread_track(5, 700, 701)],
    )
    span = by_name(lab.merge(lab.write("app.pb", content)).report()["spans"])["work"]
    assert span["count"] == 1 and span["total_ns"] == pytest.approx(7_000_000, abs=100)
