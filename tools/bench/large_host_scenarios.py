"""The collector alone, on the records of a simulated large host."""

import subprocess
from pathlib import Path

from results import Measure, Rounds
from tracers import BUILD


def run_synthetic(trace: Path, cpus: int) -> tuple[float, float]:
    """Nanoseconds for each event: of CPU, and by the clock."""
    words = [str(word) for word in (BUILD / "tools/bench/large_host", cpus, 50_000, trace)]
    events, calls, cpu_ns, wall_ns = map(int, subprocess.check_output(words).split())
    if 8 * calls != 3 * events:
        raise SystemExit(f"bench: {calls} syscalls came out of {events} synthetic events")
    return cpu_ns / events, wall_ns / events


def large_host(folder: Path) -> Rounds:
    pace = Measure("256 CPUs, 50,000 threads, one drain thread: time for an event, ns", 200)
    cost = Measure("The same: collector CPU for an event, ns", 1.5, "2 CPUs")
    while True:
        cost.add("2 CPUs", run_synthetic(folder / "trace", 2)[0])
        cpu_ns, wall_ns = run_synthetic(folder / "trace", 256)
        cost.add("weft", cpu_ns)
        pace.add("weft", wall_ns)
        yield [pace, cost]
