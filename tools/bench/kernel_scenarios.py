"""The kernel's own account of the time in each BPF program.

It reads the clock twice for each run, so these runs are apart from the timed ones, and the
floor's figure is what that reading costs.
"""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import checks
import loops
import stack_scenarios
from results import Measure, Rounds
from timing import Job, attached, line_ups, running
from tracers import RUN_TIMES

Starter = Callable[[Path], contextlib.AbstractContextManager[Job]]
FEWEST_RUNS_FOR_AN_EVENT = 0.25  # for a program to be listed; the total has them all


@contextlib.contextmanager
def kernel_counting() -> Iterator[None]:
    with running([RUN_TIMES, "count"]) as holder:
        if not holder.stdout or holder.stdout.readline() != "ready\n":
            raise SystemExit(f"bench: {holder.communicate()[1]}")
        yield


def measure_programs(who: str, job: Job, measure: Measure) -> None:
    with attached(who, job.request) as tracer:
        events = job.run().events
        with kernel_counting():
            before = tracer.programs()
            counted = job.run().events
            programs = [
                now.since(then) for then, now in zip(before, tracer.programs(), strict=True)
            ]
        cost = tracer.stop()
    checks.require(tracer, cost, job.evidence, events + counted)
    busiest = max(program.runs for program in programs)
    if busiest < counted:
        raise SystemExit(f"bench: the kernel counted {busiest} runs of {who} for {counted} events")
    if job.request.stacks_with and not job.evidence.waits:
        # Only the kernel knows how many samples there were.
        programs = [program for program in programs if "sample" in program.name]
        counted = sum(program.runs for program in programs)
    measure.add(who, sum(program.run_ns for program in programs) / counted)
    for program in programs:
        if who == "weft" and program.runs >= FEWEST_RUNS_FOR_AN_EVENT * counted:
            measure.parts[f"`{program.name}`"].append(program.run_ns / counted)


def kernel(folder: Path) -> Rounds:
    rows: list[tuple[Starter, Measure]] = [
        (loops.GETPPID.started, Measure("In BPF programs by the kernel's count: a syscall, ns")),
        (loops.READ.started, Measure("The same: a read")),
        (loops.PING_PONG.started, Measure("The same: a switch and its wake-up")),
        (loops.CHEAPEST_FUNCTION.started, Measure("The same: a probed call")),
        (stack_scenarios.started_python, Measure("The same: a sample of the Python job")),
    ]
    for line_up in line_ups(["weft", "floor"]):
        for start, measure in rows:
            with start(folder) as job:
                for who in line_up:
                    measure_programs(who, job, measure)
        yield [measure for _, measure in rows]
