"""Makes sure that a trace holds the events that its tracer was timed on."""

import re
import subprocess
from pathlib import Path

from tracers import Cost, Perf, Perfetto, Tracer, Weft

JUDGE = "trace_processor_shell"
LOSS = "select count(*) from stats where severity = 'data_loss' and value > 0"


def ask(trace: Path, *queries: str) -> list[int]:
    """One number for each query."""
    sql = "select " + ", ".join(f"({query}) as c{n}" for n, query in enumerate(queries))
    done = subprocess.run([JUDGE, "-Q", sql, trace], capture_output=True, text=True, check=True)
    return [int(cell) for cell in done.stdout.split()[-1].split(",")]


def slices(name: str) -> str:
    return f"select count(*) from slice where name = '{name}'"


def switches_to(program: str) -> str:
    return f"select count(*) from sched join thread using (utid) where name = '{program}'"


def require(tracer: Tracer, cost: Cost, query: str, least: int) -> None:
    """perf's file is not Perfetto's, so for it the count of samples is its own."""
    if isinstance(tracer, Weft | Perfetto):
        held, lost = ask(tracer.output, query, LOSS)
    elif isinstance(tracer, Perf):
        samples = re.search(r"\((\d+) samples\)", cost.said)
        held, lost = int(samples[1]) if samples else 0, "lost" in cost.said
    else:
        return
    if held < least or lost:
        name = type(tracer).__name__
        raise SystemExit(f"bench: {name} has {held} of {least} events, or lost some\n{cost.said}")
