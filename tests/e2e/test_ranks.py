"""Recordings of one host overhear each other's marks, and their merge has each mark once."""

import os
from collections import Counter

import pytest
from harness import arg, workload
from skips import skippable

CHOICES = {
    "default": [[], [], []],
    "mixed": [[], ["--syscalls", "clock_nanosleep"], ["--min-duration", "1s"]],
}


@pytest.mark.parametrize("options", CHOICES.values(), ids=CHOICES)
def test_every_mark_comes_once_with_its_true_length(lab, options):
    """Each rank's phase begins before the later ranks' recordings do."""
    name, ranks = f"step{os.getpid()}", []
    for rank, own in enumerate(options):
        lab.path = lab.folder / f"{rank}.pftrace"
        weft = lab.start(*own, "--", workload("rank"), 1 + 4 * rank, name)
        assert weft.stdout.readline() == "ready\n"
        ranks.append((weft, lab.path))
    for weft, _ in ranks:
        weft.stdin.write("\n")
        weft.stdin.flush()
    assert [weft.stdout.readline() for weft, _ in ranks] == ["ready\n"] * 3
    for weft, _ in ranks:
        weft.communicate("\n")
    merged = lab.merge(*(path for _, path in ranks))

    with skippable():
        slices, [(counters,)], [(unfinished,)], [(flows,)] = merged.ask(
            f"select category, dur > 0, count(*) from slice where name = '{name}' group by 1, 2",
            f"select count(*) from counter join track on track_id = track.id where name = '{name}'",
            f"select count(*) from slice where name = '{name}' and (dur < 0 or {arg('unfinished')} is not null)",
            f"select count(*) from flow join slice on slice_in = slice.id where name = 'done {name}'",
        )
        assert slices == [("mark", 0, 30), ("mark", 1, 60), ("operation", 1, 30), ("phase", 1, 3)]
        assert (counters, unfinished, flows) == (30, 0, 30)

    # An end that was paired with another rank's begin would come from another thread.
    open_slices, steps = {}, Counter()
    for event in merged.events("begin", "end"):
        if not event["lane"]:
            continue
        stack = open_slices.setdefault((event["category"].split("_")[0], event["lane"]), [])
        if event.kind == "begin":
            stack.append(event)
            continue
        outer, begin = stack[0], stack.pop()
        if outer["name"] == name:
            assert begin.tid == event.tid and "unfinished" not in event.fields
            steps[begin["name"]] += 1
    assert steps == {name: 33, "waiting for input": 30, "producing output": 30}
