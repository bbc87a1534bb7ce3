"""The scenarios of the commands that read a trace."""

import contextlib
import json
import subprocess
import time
from collections import Counter
from pathlib import Path

import checks
from loops import LOOP
from results import Measure, Rounds
from timing import JOB_CPU, running, seconds_of
from tracers import WEFT

EVENTS = 10_000_000
JUDGE_SECONDS = 30
CRITICAL_PATH = """include perfetto module sched.thread_executing_span;
    select count(*), sum(dur) from _thread_executing_span_critical_path(
        (select max(utid) from thread where name = 'loop'), trace_start(), trace_dur())"""


def record_ping_pong(trace: Path, events: int, syscalls: str = "all") -> Path:
    """A round trip is two switches with their wake-ups, and four syscalls of two events each."""
    round_trips = events // (12 if syscalls == "all" else 4) + 1
    loop = ["taskset", "-c", JOB_CPU, LOOP, "ping-pong", round_trips]
    with running([WEFT, "record", "-o", trace, "--syscalls", syscalls, "--", *loop]) as weft:
        _, said = weft.communicate("\n")
    if weft.returncode or " 0 lost" not in said:
        raise SystemExit(f"bench: the trace to read is not whole\n{said}")
    return trace


def time_weft(folder: Path, *words: object) -> tuple[float, float]:
    """Seconds, and peak MiB."""
    seconds = seconds_of("time", "-o", folder / "peak", "-f", "%M", WEFT, *words)
    return seconds, int((folder / "peak").read_text()) / 1024


def report(folder: Path) -> Rounds:
    took = Measure("`weft report` on 10 million events, s", 0.333, "trace processor")
    memory = Measure("Its peak memory, MiB", 100)
    trace = record_ping_pong(folder / "big.pftrace", EVENTS)
    while True:
        seconds, peak = time_weft(folder, "report", trace)
        took.add("weft", seconds)
        took.add("trace processor", seconds_of(checks.JUDGE, "-Q", "select 1", trace))
        memory.add("weft", peak)
        yield [took, memory]


def require_both_players(trace: Path) -> None:
    """The path must go through every round trip, or the walk would have had little to do."""
    command = [str(word) for word in (WEFT, "report", trace, "--json")]
    [path] = json.loads(subprocess.check_output(command))["paths"]
    shares = Counter[int]()
    for cause in path["causes"]:
        if cause["part"] in ("running", "runnable"):
            shares[cause["tid"]] += cause["path_ns"]
    if sum(3 * ns > path["total_ns"] for ns in shares.values()) != 2:
        raise SystemExit("bench: the path does not follow the ping-pong")


def time_perfettos_path(trace: Path) -> float:
    """It is stopped after JUDGE_SECONDS, which can only count against weft."""
    start = time.monotonic()
    with contextlib.suppress(subprocess.TimeoutExpired):
        command = [checks.JUDGE, "-Q", CRITICAL_PATH, str(trace)]
        subprocess.run(command, check=True, capture_output=True, timeout=JUDGE_SECONDS)
    return time.monotonic() - start


def why(folder: Path) -> Rounds:
    took = Measure("`weft why` on 10 million events, s", 2, "report")
    judged = Measure("The same, beside Perfetto's query, stopped at 30 s", 0.1, "trace processor")
    switches = Measure("The same, if all are switches and wake-ups", 2, "report")
    events = Measure("The same, beside a tenth of those", 12, "1 million")
    subjects = Measure("`weft why` on 1.7 million syscalls as subjects, s", 12, "a tenth")
    memory = Measure("The peak memory of any of those, MiB", 100)
    big = record_ping_pong(folder / "big.pftrace", EVENTS)
    small = record_ping_pong(folder / "small.pftrace", EVENTS // 10)
    big_sched = record_ping_pong(folder / "big-sched.pftrace", EVENTS, "none")
    small_sched = record_ping_pong(folder / "small-sched.pftrace", EVENTS // 10, "none")
    require_both_players(big)
    require_both_players(big_sched)
    perfettos_seconds = time_perfettos_path(big)
    while True:
        seconds, peaks = zip(
            time_weft(folder, "why", big),
            time_weft(folder, "why", big_sched),
            time_weft(folder, "why", big, "--syscall", "read"),
            strict=True,
        )
        for measure, run in ((took, 0), (judged, 0), (switches, 1), (events, 1), (subjects, 2)):
            measure.add("weft", seconds[run])
        took.add("report", seconds_of(WEFT, "report", big))
        switches.add("report", seconds_of(WEFT, "report", big_sched))
        events.add("1 million", seconds_of(WEFT, "why", small_sched))
        subjects.add("a tenth", seconds_of(WEFT, "why", small, "--syscall", "read"))
        judged.add("trace processor", perfettos_seconds)
        memory.add("weft", max(peaks))
        yield [took, judged, switches, events, subjects, memory]
        # Being stopped again would tell nothing new, but a time that it finished in has noise.
        if perfettos_seconds < JUDGE_SECONDS:
            perfettos_seconds = time_perfettos_path(big)
