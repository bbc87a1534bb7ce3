"""Makes sure that a trace holds the events that its tracer was timed on."""

import re
import subprocess
from pathlib import Path

from tracers import Cost, Perf, Perfetto, PySpy, Tracer, Weft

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


def samples_in(function: str) -> str:
    return f"""with recursive inside(id) as (
        select site.id from stack_profile_callsite site
        join stack_profile_frame frame on frame_id = frame.id where name glob '{function}*'
        union select site.id from stack_profile_callsite site join inside on parent_id = inside.id)
        select count(*) from perf_sample where callsite_id in inside"""


def require(tracer: Tracer, cost: Cost, query: str, least: int) -> None:
    """perf's file is not Perfetto's, so for it the count of samples is its own."""
    if isinstance(tracer, Weft | Perfetto):
        function = tracer.request.stacks_with if isinstance(tracer, Weft) else None
        sampled = samples_in(function) if function else "select 1"
        held, lost, in_function = ask(tracer.output, query, LOSS, sampled)
        if not in_function:
            raise SystemExit(f"bench: weft has no sample in {function}\n{cost.said}")
    elif isinstance(tracer, Perf):
        samples = re.search(r"\((\d+) samples\)", cost.said)
        held, lost = int(samples[1]) if samples else 0, "lost" in cost.said
    elif isinstance(tracer, PySpy):
        # It may fall behind its rate, which only makes it look cheaper.
        held, least, lost = tracer.output.read_text().count(f";{tracer.request.stacks_with} "), 1, 0
    else:
        return
    if held < least or lost:
        name = type(tracer).__name__
        raise SystemExit(f"bench: {name} has {held} of {least} events, or lost some\n{cost.said}")
