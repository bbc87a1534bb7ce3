"""Times a job under a tracer, between two untraced runs of it."""

import contextlib
import itertools
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import checks
from checks import Evidence
from intervals import FEWEST_FIGURES
from tracers import Cost, Floor, Perf, Perfetto, PySpy, Request, TimedFloor, Tracer, Weft, spawn

TRACERS = {"no tracer": Tracer, "floor": Floor, "weft": Weft, "Perfetto": Perfetto, "perf": Perf}
FOR_SOME_ROWS = {"py-spy": PySpy, "timed floor": TimedFloor}
TRACER_CPU, JOB_CPU = sorted(os.sched_getaffinity(0))[:2]
ROUNDS_FOR_ONE_BESIDE = 5


def in_any_order(names: Sequence[str]) -> list[str]:
    return random.sample(names, len(names))


def line_ups(judged: Sequence[str], beside: Sequence[str] = ()) -> Iterator[list[str]]:
    """Who runs in each round. No verdict rests on those `beside`, so later they mostly sit out."""
    for done in itertools.count():
        has_all = done < FEWEST_FIGURES or done % ROUNDS_FOR_ONE_BESIDE == 0
        yield in_any_order([*judged, *(beside if has_all else ())])


@contextlib.contextmanager
def running(words: Sequence[object], cpu: int | None = None) -> Iterator["subprocess.Popen[str]"]:
    process = spawn(words, cpu)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            process.communicate()


def seconds_of(*words: object) -> float:
    start = time.monotonic()
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"bench: {' '.join(done.args)} failed\n{done.stderr}")
    return time.monotonic() - start


def ask_for_times(job: "subprocess.Popen[str]") -> list[float]:
    """The job does its work once for each line, and times its own stretches."""
    assert job.stdin and job.stdout
    job.stdin.write("\n")
    job.stdin.flush()
    if not (line := job.stdout.readline()):
        raise SystemExit(f"bench: the job ended\n{job.communicate()[1]}")
    return [float(word) for word in line.split()]


@dataclass
class Pass:
    """One go at a job."""

    time: float
    events: int  # the fewest that a trace of it may hold


@dataclass
class Job:
    request: Request
    run: Callable[[], Pass]
    evidence: Evidence


@dataclass
class Run:
    """One attach. Its passes share the tracer's state and the machine's, so it is one figure."""

    traced: list[float]
    untraced: float
    cost: Cost

    @property
    def added(self) -> float:
        return statistics.mean(self.traced) - self.untraced

    @property
    def percent_slower(self) -> float:
        return 100 * self.added / self.untraced


@contextlib.contextmanager
def attached(who: str, request: Request) -> Iterator[Tracer]:
    with contextlib.closing((TRACERS | FOR_SOME_ROWS)[who](request)) as tracer:
        tracer.start()
        yield tracer


def traced(who: str, job: Job, passes: int = 2) -> Run:
    """Untraced, traced, traced, untraced: a steady drift in the machine's speed cancels."""
    before = job.run()
    with attached(who, job.request) as tracer:
        during = [job.run() for _ in range(passes)]
        checks.require_plain_hooks(tracer)
        cost = tracer.stop()
    after = job.run()
    checks.require(tracer, cost, job.evidence, sum(one.events for one in during))
    return Run([one.time for one in during], (before.time + after.time) / 2, cost)
