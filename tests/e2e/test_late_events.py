"""Stacks are written late, and still belong to the cut, part or dump in which they were taken."""

import re
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import WEFT, Trace, wait_until
from skips import skippable

FIXTURES = Path(__file__).parents[1] / "fixtures"


def folded(lab, *args):
    lines = lab.convert(*args, name="piece.folded").path.read_text().splitlines()
    return Counter({stack: int(n) for stack, n in (line.rsplit(" ", 1) for line in lines)})


def moments(trace):
    return Counter((e.tid, e["at"], e["weight"], e["blocked"]) for e in trace.events("sample"))


def printed_stacks(trace):
    return int(re.search(r"([\d,]+) stack", trace.stderr)[1].replace(",", ""))


def test_a_phase_or_a_process_has_its_own_stacks_and_readings(lab):
    program = lab.build("profile.c").read_bytes()
    for n in range(3):
        lab.write(f"job{n}", program).chmod(0o755)
    # Twice, since a kernel that hides the end of a block costs that block its stack.
    jobs = "./job$n 40 30; ./job$n 40 30"
    script = f"for n in 0 1 2; do {WEFT} mark begin job$n; {jobs}; {WEFT} mark end job$n; done"
    trace = lab.record("--stacks=fp", "--", "sh", "-c", script)
    whole = {kind: folded(lab, trace.path, *kind) for kind in [(), ("--blocked",)]}
    for n in range(3):
        for kind, stacks in whole.items():
            piece = folded(lab, trace.path, "--phase", f"job{n}", *kind)
            own = {stack: count for stack, count in stacks.items() if stack.startswith(f"job{n};")}
            assert own == {s: count for s, count in piece.items() if s.startswith("job")} != {}
    pid, _ = [row["pid"] for row in trace.report()["threads"] if row["name"] == "job0"]
    kept = lab.convert(trace.path, "-p", pid)
    assert moments(kept) == Counter({key: n for key, n in moments(trace).items() if key[0] == pid})


def test_cuts_of_a_released_trace_partition_its_stacks(lab):
    trace = Trace(FIXTURES / "format-1.pftrace")
    start = trace.events("header")[0].ts
    taken = sorted(at for _, at, _, _ in moments(trace))
    middle = taken[len(taken) // 2]
    early = lab.convert(trace.path, "--to", f"{middle - start}ns", name="early.pftrace")
    late = lab.convert(trace.path, "--from", f"{middle - start}ns", name="late.pftrace")
    with skippable():
        assert early.value("select max(ts) from perf_sample") <= middle
        assert late.value("select min(ts) from perf_sample") > middle
    assert moments(early) + moments(late) == moments(trace)
    assert lab.merge(late.path, early.path).untied_events()[1:-2] == trace.untied_events()[1:-2]


@pytest.mark.parametrize("options", [[], ["--min-duration", "1ms"]], ids=str)
def test_a_part_has_the_samples_of_its_own_time(lab, options):
    program = lab.build("profile.c")
    done = lab.record("--stacks", "--rotate-time", "100ms", *options, "--", program, 700, 400)
    parts, all_moments = lab.parts(), Counter()
    assert len(parts) >= 3
    for part in parts:
        header, end = part.events("header", "recording_end")
        own = moments(part)
        assert all(header.ts < at <= end.ts for _, at, _, blocked in own if not blocked)
        all_moments += own
    assert all_moments.total() == printed_stacks(done) > 100
    assert moments(lab.merge(*(part.path for part in parts))) == all_moments


def test_dumps_have_the_samples_of_their_own_time(lab):
    weft = lab.start("--stacks", "--flight", "700ms", "--", lab.build("profile.c"), 100_000, 0)
    for count in (1, 2):
        time.sleep(0.4)
        weft.send_signal(signal.SIGUSR1)
        wait_until(lambda count=count: len(lab.parts()) == count, "the dump")
    lab.finish(weft, signal.SIGTERM, status=143)
    dumps = []
    for dump in lab.parts():
        header, end = dump.events("header", "recording_end")
        dumps.append((header.ts, end.ts, moments(dump)))
    everything = set().union(*(own for _, _, own in dumps))
    for start, end, own in dumps:
        running = {key for key in everything if start < key[1] <= end and not key[3]}
        assert {key for key in own if not key[3]} == running != set()
    merged = moments(lab.merge(*(dump.path for dump in lab.parts())))
    assert {key: n for key, n in merged.items() if not key[3]} == {
        key: 1 for key in everything if not key[3]
    }
