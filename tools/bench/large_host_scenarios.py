"""The collector alone, on the records of a simulated large host."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import checks
from results import Measure, Rounds
from tracers import BUILD

THREADS, FILES = 50_000, 1_000
# Enough for every stage to leave the ordered threads, as on a host that has the CPUs.
SPREAD = {"WEFT_THREADS": "2"}


@dataclass(frozen=True)
class Run:
    """The times are nanoseconds for each event."""

    syscalls: int
    cpu: float
    stitching: float
    following: float
    wall: float


def run_synthetic(
    trace: Path, host_cpus: int, own_cpus: int, variables: dict[str, str], files: int = 0
) -> Run:
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:own_cpus]))
    words = (
        "taskset",
        "-c",
        cpus,
        BUILD / "tools/bench/large_host",
        host_cpus,
        THREADS,
        files,
        trace,
    )
    trace.unlink(missing_ok=True)
    said = subprocess.check_output([str(word) for word in words], env=os.environ | variables)
    events, calls, switches, *times = map(int, said.split())
    if 8 * calls != 3 * events or 8 * switches != events:
        raise SystemExit(f"bench: {events} records gave {calls} syscalls and {switches} switches")
    return Run(calls, *(time / events for time in times))


def require_every_call(trace: Path, run: Run) -> None:
    held, lost = checks.ask(trace, checks.finished_slices("sys_read"), checks.LOSS)
    if held != run.syscalls or lost:
        raise SystemExit(f"bench: the large host's trace has {held} of {run.syscalls} syscalls")


def add_stages(run: Run, serial: Measure, cost: Measure) -> None:
    serial.add("weft", max(run.stitching, run.following))
    serial.parts["stitching"].append(run.stitching)
    serial.parts["following"].append(run.following)
    cost.add("weft", run.cpu)


def large_host(folder: Path) -> Rounds:
    trace = folder / "trace"
    serial = Measure("256 simulated CPUs: the slower serial stage, ns for an event", 40)
    cost = Measure("The same: all collector CPU for an event, ns", 250)
    spread_cost = Measure("The same, with every stage on threads of its own", 250)
    rate = Measure("The same: million events a second on two CPUs", 1.7, "one CPU", at_least=True)
    growth = Measure("The same: CPU for an event, beside a small host, ns", 1.5, "2 simulated CPUs")
    named_serial = Measure(f"The same host with {FILES:,} files named: the slower serial stage", 40)
    named_cost = Measure("The same: all collector CPU, with every stage on threads of its own", 250)
    require_every_call(trace, run_synthetic(trace, 256, 2, SPREAD, FILES))
    while True:
        add_stages(run_synthetic(trace, 256, 2, SPREAD), serial, spread_cost)
        add_stages(run_synthetic(trace, 256, 2, SPREAD, FILES), named_serial, named_cost)
        rate.add("one CPU", 1000 / run_synthetic(trace, 256, 1, {}).wall)
        plain = run_synthetic(trace, 256, 2, {})
        rate.add("weft", 1000 / plain.wall)
        cost.add("weft", plain.cpu)
        growth.add("weft", plain.cpu)
        growth.add("2 simulated CPUs", run_synthetic(trace, 2, 2, {}).cpu)
        trace.unlink()
        yield [serial, cost, spread_cost, rate, growth, named_serial, named_cost]
